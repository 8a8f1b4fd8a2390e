"""Documents to passages to cited context."""
