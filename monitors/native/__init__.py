"""Monitors that read the answering model's own residual stream."""
