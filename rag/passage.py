"""A citable piece of a document."""

from datetime import date

from policies.model import Model


class Passage(Model):
    text: str
    citation: str
    score: float = 0.0
    """Relevance to the question that retrieved it, from 0 to 1."""
    as_of: date | None = None
    """The date of the document that it comes from."""
