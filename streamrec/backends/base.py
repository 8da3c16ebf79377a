"""What every back end does."""

from typing import Protocol

from streamrec.layouts import Floats


class Backend(Protocol):
    name: str

    def embed(self, features: Floats) -> Floats:
        """(windows, bodies, joints, frames, channels) to (windows, embedding), for one or more."""
        ...


def one_line(error: BaseException) -> str:
    """A library's error, short enough to be part of one of ours."""
    return " ".join(str(error).split())[:300] or type(error).__name__
