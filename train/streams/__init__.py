"""Scoring untrimmed streams through the real recognizer."""

from .command import evaluate_streams

__all__ = ["evaluate_streams"]
