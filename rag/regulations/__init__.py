"""The Code of Federal Regulations, split on its own structure."""
