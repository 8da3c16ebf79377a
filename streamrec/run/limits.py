"""The limits of one running streamrec. docs/deployment.md states them."""

from streamrec.errors import InputError

MAX_SOURCES = 1024
"""At one time."""
MAX_CAPTURES = 32
"""Cameras or videos at one time. Each has a process of its own."""
MAX_CAMERA_PEOPLE = 16
MAX_PEOPLE_IN_ALL = 2048
MAX_FEED_RATE = 125.0
"""Frames a second that are taken from one source of a feed, after a burst."""
MAX_FEED_BURST = 1024
MAX_CRASHES, CRASH_WINDOW_S = 5, 60.0
LOWEST_RATE = 10
"""The fewest frames a second at which recognition is tested."""


def refuse_beyond(limit: int, count: int, what: str) -> None:
    if count > limit:
        raise InputError(f"{count} {what} at once; the limit is {limit}")


def rate_warning(fps: float) -> str | None:
    """With a margin, since a measured rate wavers."""
    if not 0 < fps < 0.8 * LOWEST_RATE:
        return None
    return f"low frame rate: {round(fps, 1)} a second, and recognition is tested from {LOWEST_RATE}"
