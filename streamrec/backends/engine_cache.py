"""Built TensorRT engines. An engine is code, so they stay in the user's own cache folder."""

import contextlib
import hashlib
import tempfile
from collections.abc import Callable
from pathlib import Path

import platformdirs

_FORMAT = 1
"""A file is the SHA-256 of the engine, then the engine."""
_DIGEST = 32


def engine_folder() -> Path:
    return platformdirs.user_cache_path("streamrec") / "engines"


def cached_engine[Engine](
    key: str, build: Callable[[], bytes], load: Callable[[bytes], Engine | None]
) -> Engine | None:
    """The engine stored under `key`. One that is missing, damaged or refused is built anew."""
    path = engine_folder() / f"{hashlib.sha256(key.encode()).hexdigest()}.v{_FORMAT}.engine"
    with contextlib.suppress(OSError):
        stored = path.read_bytes()
        digest, plan = stored[:_DIGEST], stored[_DIGEST:]
        # TensorRT trusts what it is given: a damaged engine could crash the process.
        if hashlib.sha256(plan).digest() == digest and (engine := load(plan)) is not None:
            return engine
    plan = build()
    with contextlib.suppress(OSError):  # A full or read-only cache costs only the next start.
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            draft.write_bytes(hashlib.sha256(plan).digest() + plan)
            draft.replace(path)
    return load(plan)
