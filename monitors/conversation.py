"""What is screened: messages reduced to a speaker and text."""

import re
from typing import Annotated, Literal

from pydantic import BeforeValidator

from policies.model import Model

Role = Literal["system", "user", "assistant", "tool"]

_SURROGATE = re.compile("[\ud800-\udfff]")


def _encodable(text: object) -> object:
    # Half an emoji is legal in JSON but not in UTF-8, and must not lose a record. Offsets are kept.
    return _SURROGATE.sub("\ufffd", text) if isinstance(text, str) else text


Text = Annotated[str, BeforeValidator(_encodable)]


class Message(Model):
    role: Role
    text: Text
    """All of the message's text, with its tool calls. Spans are character offsets into it."""
    unread: tuple[str, ...] = ()
    """The kinds of content that are not text, such as `image`. A fixed vocabulary."""


class Conversation(Model):
    messages: tuple[Message, ...]
    replies: int = 0
    """How many of the last messages are alternative replies to the same request."""

    def before(self, index: int) -> Message | None:
        """The message that the one at `index` follows."""
        index = min(index, len(self.messages) - self.replies)
        return self.messages[index - 1] if index else None
