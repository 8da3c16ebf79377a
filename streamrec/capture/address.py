"""Camera addresses: an index, a device path or a URL. Any part of a URL may hold a password."""

import re
import sys
from pathlib import Path

from streamrec.errors import InputError

_SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "http", "https", "udp", "tcp", "rtp", "srt")
_URL = re.compile(r"(\w+://)(?:[^/?#]*@)?([\w.-]+|\[[\w:.]+\])(:\d+)?(?:[/?#][^@]*)?")
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_INDEX = re.compile(r"[0-9]{1,4}")


def is_url(address: str) -> bool:
    return "://" in address


def camera_index(address: str) -> int | None:
    return int(address) if _INDEX.fullmatch(address) else None


def shown(address: str) -> str:
    """What may be said of an address in a message.

    >>> shown("rtsp://admin:secret@door.local:554/live?key=secret")
    'rtsp://door.local:554'
    """
    if url := _URL.fullmatch(address):
        return "".join(url.groups(""))
    return "(address withheld)" if re.search("[@:=]", address) else address


def printable(text: str) -> str:
    """Without control characters, or the bytes of a file's name that are not UTF-8."""
    return _UNPRINTABLE.sub("?", text)


def no_camera(address: str) -> str:
    return (
        f"camera {shown(address)} cannot be opened: check that it is plugged in, that no other "
        "program uses it and that you may read it, or try 'streamrec demo', which needs none"
    )


def check_camera(address: str) -> None:
    """Refuses what is plainly no camera, without the wait for OpenCV."""
    index = camera_index(address)
    if is_url(address):
        if address.partition("://")[0] not in _SCHEMES:
            raise InputError(f"camera {shown(address)}: a URL must start with rtsp:// or http://")
    elif index is not None:
        if sys.platform == "linux" and not Path(f"/dev/video{index}").exists():
            raise InputError(no_camera(address))
    elif Path(address).is_file():
        raise InputError(f"{address} is a file, not a camera: play it with 'streamrec replay'")
    elif not address or not Path(address).exists():
        raise InputError(
            f"there is no camera {shown(address)}: give an index such as 0, a device such as "
            "/dev/video0, or a URL that starts with rtsp:// or http://"
        )
