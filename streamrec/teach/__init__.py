"""New actions from a few examples, without torch."""
