"""What every back end does."""

from typing import Protocol

from streamrec.layouts import Floats


class Backend(Protocol):
    name: str

    def embed(self, features: Floats) -> Floats:
        """(windows, bodies, joints, frames, channels) to (windows, embedding), for any count."""
        ...
