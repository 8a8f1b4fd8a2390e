"""Text to activations to SAE features to verdicts."""
