import pickle
import zipfile

import numpy as np
import pytest
from generated_clips import ntu_files, ntu_text, swinging, write_files

from streamrec.errors import InputError
from streamrec.model.spec import InputSpec
from streamrec.recognize.features import features
from streamrec.sources.files import read_frames
from streamrec.train.datasets.ntu import NtuData
from streamrec.train.datasets.ntu_denoise import actors
from streamrec.train.datasets.ntu_files import listed_as_bad
from streamrec.train.datasets.ntu_protocol import BENCHMARKS, class_of

WINDOW = InputSpec(layout="ntu-25", space="sensor", bodies=2, frames=8)
ACTOR, PARTNER = swinging(7, 25, 40), 0.5 * swinging(11, 25, 40, at=2.0)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: tmp_path / "cache")


def opened(place, **settings):
    split = NtuData(**settings).open(place, WINDOW, None)
    return [part.batch(np.arange(len(part)), None) for part in (split.train, split.test)]


def denoised(tmp_path, bodies):
    write_files(tmp_path, {"clip.skeleton": ntu_text(bodies)})
    return actors(read_frames(tmp_path / "clip.skeleton"))


@pytest.mark.parametrize(
    ("split", "counts"),
    [
        ("ntu60-xsub", (40_091, 16_487)),
        ("ntu60-xview", (37_646, 18_932)),
        ("ntu120-xsub", (63_026, 50_919)),
        ("ntu120-xset", (54_468, 59_477)),
    ],
)
def test_the_splits_have_the_published_counts(data, split, counts):
    benchmark, names = BENCHMARKS[split], (data / "ntu_lists/ntu120_names.txt").read_text().split()
    trains = [benchmark.trains(name) for name in names if class_of(name) < benchmark.classes]
    assert (sum(trains), len(trains) - sum(trains)) == counts == benchmark.counts
    assert len(set(benchmark.labels)) == benchmark.classes


def test_the_authors_lists_of_bad_files_are_read(data):
    assert len(listed_as_bad(list((data / "ntu_lists").iterdir()))) == 535


@pytest.mark.parametrize(
    ("bodies", "expected"),
    [
        ({1: (5, ACTOR)}, [ACTOR]),
        ({1: (0, PARTNER[:11]), 2: (0, ACTOR)}, [ACTOR]),
        ({1: (0, ACTOR * (9, 1, 1)), 2: (0, ACTOR)}, [ACTOR]),
        ({1: (0, ACTOR * (9, 1, 1))}, [ACTOR * (9, 1, 1)]),
        ({1: (0, ACTOR[:20]), 2: (23, ACTOR[20:])}, [ACTOR]),
        ({2**56: (0, PARTNER), 2**56 + 1: (0, ACTOR), 3: (0, ACTOR[[0] * 40])}, [ACTOR, PARTNER]),
    ],
    ids=["late", "fleeting", "furniture", "lying", "new id", "three"],
)
def test_denoising(tmp_path, bodies, expected):
    np.testing.assert_allclose(denoised(tmp_path, bodies), expected, atol=1e-4)


def test_a_zip_read_in_parallel_equals_a_folder(tmp_path):
    files = ntu_files()
    with zipfile.ZipFile(
        tmp_path / "s001.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as zipped:
        for name, text in files.items():
            for repetition in range(1, 9):
                zipped.writestr(
                    "nturgb+d_skeletons/" + name.replace("R001", f"R00{repetition}"), text
                )
    loose = opened(write_files(tmp_path / "loose", files))
    for (poses, labels), (many, many_labels) in zip(
        loose, opened(tmp_path / "s001.zip"), strict=True
    ):
        first = np.arange(len(many)) % 16 < 2
        np.testing.assert_allclose(many[first], poses, atol=1e-5)
        assert many_labels[first].tolist() == labels.tolist()
        assert (poses[:, 1].any((1, 2, 3)) == (labels == 54)).all()
    assert [len(labels) for _, labels in loose] == [12, 6]


def test_bad_files_are_named_and_skipped_and_the_cache_follows_changes(tmp_path, capsys):
    good = ntu_files()
    text = next(iter(good.values()))
    bad = {
        "S001C001P001R002A001.skeleton": text[:999],
        "S001C001P001R002A002.skeleton": ntu_text({}),
    }
    others = {
        "S001C001P001R002A003.skeleton": text,
        "samples_with_missing_skeletons.txt": "Please ignore:\r\n\r\nS001C001P001R002A003\r\n",
        "S018C001P001R001A061.skeleton": text,
    }
    folder = write_files(tmp_path / "ntu", good | bad | others)
    for first in True, False:
        assert len(opened(folder)[0][1]) == 12
        said = capsys.readouterr().err
        assert all(name in said for name in bad) and ("preparing" in said) == first
    write_files(folder, dict.fromkeys(bad, text))
    assert len(opened(folder)[0][1]) == 14
    assert len(opened(folder, split="ntu120-xset")[0][1]) == 1
    for cached in (tmp_path / "cache").rglob("joints.f32"):
        cached.write_bytes(b"torn")
    assert len(opened(folder)[0][1]) == 14


def test_workers_map_the_cache_and_do_not_copy_it(tmp_path):
    samples = NtuData().open(write_files(tmp_path / "ntu", ntu_files()), WINDOW, None).train
    sent = pickle.dumps(samples)
    assert len(sent) < 5000
    np.testing.assert_array_equal(
        *(s.batch(np.arange(4), None)[0] for s in (samples, pickle.loads(sent)))
    )


def write_npz(path, classes=60, **changes):
    x = np.zeros((4, 300, 2, 25, 3), np.float32)
    x[:3, :40, 0], x[1, :40, 1], x[2, :40, 1] = (
        body - ACTOR[0, 1] for body in (ACTOR, PARTNER, ACTOR)
    )
    x, y = x.reshape(4, 300, 150), np.eye(classes)[[22, 54, 22, 0]]
    np.savez(path, **{"x_train": x, "y_train": y, "x_test": x[:2], "y_test": y[:2]} | changes)


def test_a_prepared_file_gives_the_features_of_the_raw_files(tmp_path, capsys):
    write_npz(tmp_path / "NTU60_CS.npz")
    write_npz(tmp_path / "NTU60_CV.npz", x_train=np.zeros(3))
    (train, labels), (test, _) = opened(tmp_path)
    assert labels.tolist() == [22, 54, 22] and "clip 3 of x_train" in capsys.readouterr().err
    assert not train[2, 1].any()
    raw = {
        "S001C001P001R001A023.skeleton": ntu_text({1: (0, ACTOR)}),
        "S001C001P003R001A023.skeleton": ntu_text({1: (0, ACTOR)}),
        "S001C001P003R001A055.skeleton": ntu_text({1: (0, ACTOR), 2: (0, PARTNER)}),
    }
    expected = opened(write_files(tmp_path / "raw", raw))[1][0]
    np.testing.assert_allclose(features(test, WINDOW), features(expected, WINDOW), atol=1e-3)


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("NTU60_CV.npz", {}, "NTU60_CS.npz"),
        ("a.npz", {"classes": 120}, "120 classes"),
        ("a.npz", {"x_train": np.zeros((4, 300, 75))}, "150"),
        ("a.npz", {"y_test": np.array([1, 60])}, "0 to 59"),
        ("a.npz", {"y_train": np.array([{}] * 4)}, "pickle"),
    ],
)
def test_the_wrong_prepared_file_is_refused(tmp_path, name, changes, message):
    write_npz(tmp_path / name, **changes)
    with pytest.raises(InputError, match=message):
        opened(tmp_path / name)


@pytest.mark.parametrize("name", ["s001.zip", "NTU60_CS.npz"])
def test_a_broken_download_is_named(tmp_path, name):
    (tmp_path / name).write_bytes(b"PK\x03\x04 and no more")
    with pytest.raises(InputError, match=name):
        opened(tmp_path)
