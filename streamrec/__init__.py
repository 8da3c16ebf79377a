"""Live action recognition from skeletons.

Push joints to a `Recognizer`, `watch` a file or a camera, or follow a running `streamrec`
command with a `Subscriber`. Each name is imported on first use.

>>> import streamrec
>>> recognizer = streamrec.Recognizer()
>>> recognizer.push(streamrec.Frame.of(0.0, "coco-17-2d", []))  # Nobody is there.
[]
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from streamrec.api import watch
    from streamrec.errors import InputError, ModelError, SetupError, StreamrecError
    from streamrec.recognize.recognizer import Recognizer
    from streamrec.recognize.results import Event, Prediction
    from streamrec.skeleton import Frame
    from streamrec.wire.keys import Keys
    from streamrec.wire.ledger import Gap, Offline, Restart
    from streamrec.wire.messages import Pose, Status
    from streamrec.wire.subscriber import AsyncSubscriber, Subscriber

__all__ = [
    "AsyncSubscriber", "Event", "Frame", "Gap", "InputError", "Keys", "ModelError", "Offline",
    "Pose", "Prediction", "Recognizer", "Restart", "SetupError", "Status", "StreamrecError",
    "Subscriber", "watch",
]  # fmt: skip

_MODULES = {
    "api": ("watch",),
    "errors": ("InputError", "ModelError", "SetupError", "StreamrecError"),
    "recognize.recognizer": ("Recognizer",),
    "recognize.results": ("Event", "Prediction"),
    "skeleton": ("Frame",),
    "wire.keys": ("Keys",),
    "wire.ledger": ("Gap", "Offline", "Restart"),
    "wire.messages": ("Pose", "Status"),
    "wire.subscriber": ("AsyncSubscriber", "Subscriber"),
}

# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(importlib.import_module(f"streamrec.{module}"), name)
        raise AttributeError(f"module 'streamrec' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list(__all__)
