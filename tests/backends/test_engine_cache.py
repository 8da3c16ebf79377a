import pytest

from streamrec.backends import engine_cache


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(engine_cache, "engine_folder", lambda: tmp_path / "engines")
    return tmp_path / "engines"


def cached(key, plan, load=bytes.upper):
    return engine_cache.cached_engine(key, lambda: plan, load)


def test_an_engine_is_built_once_for_each_key(folder):
    found = [cached("a", b"first"), cached("a", b"second"), cached("b", b"third")]
    assert found == [b"FIRST", b"FIRST", b"THIRD"]
    assert len(list(folder.iterdir())) == 2


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-1], lambda b: b[:-1] + b"?"])
def test_a_damaged_engine_is_rebuilt_and_never_loaded(folder, damage):
    cached("a", b"first")
    (path,) = folder.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert cached("a", b"second") == cached("a", b"third") == b"SECOND"


def test_an_engine_that_tensorrt_refuses_is_rebuilt(folder):
    cached("a", b"old")
    assert cached("a", b"new", {b"new": "engine"}.get) == "engine"


def test_a_cache_that_cannot_be_written_costs_only_time(folder):
    folder.touch()
    assert [cached("a", b"first"), cached("a", b"second")] == [b"FIRST", b"SECOND"]
