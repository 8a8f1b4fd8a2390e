"""The one error that users are meant to read."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class FairWitnessError(Exception):
    """A failure whose message names the cause and the remedy. It never quotes customer text."""


def describe(error: "ValidationError") -> str:
    """Name each wrong field. Pydantic's own message would quote the input."""
    return "; ".join(
        ": ".join(filter(None, [".".join(map(str, problem["loc"])), problem["msg"]]))
        for problem in error.errors(include_input=False)[:5]
    )
