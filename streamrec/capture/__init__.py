"""Cameras and videos to poses: the side of the capture process."""
