"""The default model and its model card."""
