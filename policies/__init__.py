"""What the firm decided: policy models and packs."""
