"""The sidecar: an OpenAI-compatible proxy that screens and records every exchange."""
