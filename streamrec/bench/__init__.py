"""Measures the speed of each interface on this machine."""
