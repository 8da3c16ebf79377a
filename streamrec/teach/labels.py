"""What a user's label may be. It names a folder, and becomes part of a topic."""

from streamrec.errors import InputError

_LONGEST = 100


def checked_label(name: str) -> str:
    """
    >>> checked_label("thumbs up")
    'thumbs up'
    """
    if not (0 < len(name) <= _LONGEST and name.isprintable() and name == name.strip()):
        raise InputError(
            f"{name[:_LONGEST]!r} cannot be a label: give 1 to {_LONGEST} printable characters, "
            "with no space at either end"
        )
    if name.startswith(".") or "/" in name or "\\" in name:
        raise InputError(f"{name!r} cannot be a label: it may not hold a slash or start with a dot")
    return name
