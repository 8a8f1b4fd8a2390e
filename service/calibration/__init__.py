"""Fits a bundle to a firm's own traffic and its own answering model."""
