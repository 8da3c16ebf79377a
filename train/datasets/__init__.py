"""Data sets, read from the folders in which they are published."""
