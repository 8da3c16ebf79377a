"""Training and evaluation: ConGT, GTCR and the default model."""
