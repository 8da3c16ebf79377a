"""Frames in, predictions and events out."""
