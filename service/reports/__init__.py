"""Exports for people and for examiners, and the verifier that checks them."""
