"""The errors that streamrec raises on purpose. Each message is one line that says what to do."""


class StreamrecError(Exception):
    """A failure that the user can act on. The command prints it without a traceback."""


class InputError(StreamrecError):
    """A file, camera, feed or argument that cannot be used."""


class ModelError(StreamrecError):
    """A model file that cannot be opened, or a back end that cannot run it."""


class SetupError(StreamrecError):
    """Something that this machine lacks: an extra, a system library, a port, a display."""
