"""Builds a bundle from a recipe."""
