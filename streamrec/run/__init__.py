"""The running product: inputs, their supervision, and the loop that serves them all."""
