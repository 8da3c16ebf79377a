"""Runs sources through the recognizer to the outputs, and keeps them running."""
