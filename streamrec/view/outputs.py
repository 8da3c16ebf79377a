"""Where a painted canvas goes: a window, or a video file."""

import cv2

from streamrec.errors import SetupError
from streamrec.view.board import Picture
from streamrec.view.brush import HEIGHT, WIDTH

FPS = 30
_TITLE = "streamrec"
_QUIT_KEYS = (ord("q"), ord("Q"), 27)


class Window:
    def __init__(self) -> None:
        self._canvas: Picture | None = None
        self._appeared = False
        cv2.namedWindow(_TITLE, cv2.WINDOW_NORMAL | cv2.WINDOW_GUI_NORMAL)
        cv2.resizeWindow(_TITLE, WIDTH, HEIGHT)

    def show(self, canvas: Picture) -> bool:
        """False once the user has closed the window, or pressed q or Escape."""
        if canvas is not self._canvas:
            self._canvas = canvas
            cv2.imshow(_TITLE, canvas)
        if cv2.waitKey(1) in _QUIT_KEYS:
            cv2.destroyAllWindows()
            return False
        try:
            visible = cv2.getWindowProperty(_TITLE, cv2.WND_PROP_VISIBLE) > 0
        except cv2.error:  # Qt has gone with its last window.
            return False
        self._appeared |= visible
        return visible or not self._appeared


class Video:
    """MPEG-4 at a constant rate. The file is opened at the first frame, so none is left empty."""

    def __init__(self, path: str) -> None:
        self._path, self._frames = path, 0
        self._writer = cv2.VideoWriter()

    def needs_frame(self, clock: float) -> bool:
        return self._frames < round(clock * FPS)

    def write(self, canvas: Picture) -> None:
        if not self._frames:
            codec = cv2.VideoWriter.fourcc(*"mp4v")
            if not self._writer.open(self._path, cv2.CAP_FFMPEG, codec, FPS, (WIDTH, HEIGHT)):
                raise SetupError(f"cannot write a video to {self._path}")
        self._writer.write(canvas)
        self._frames += 1

    def close(self) -> None:
        """OpenCV does not report a failed write, so the file is opened again as a check."""
        self._writer.release()
        if self._frames and not cv2.VideoCapture(self._path, cv2.CAP_FFMPEG).grab():
            raise SetupError(f"{self._path} is incomplete: is the disk full?")
