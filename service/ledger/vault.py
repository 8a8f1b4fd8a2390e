"""Encrypts what stays out of the tree: AES-256-GCM, with a key for each stored item.

An entry's content is stored under its commitment, with each text replaced by a name. A text is stored
once under that name, a keyed hash, however often a conversation resends it.
"""

import hashlib
import hmac
import os
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

import orjson
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.keywrap import InvalidUnwrap, aes_key_unwrap, aes_key_wrap

from service.ledger.entry import Entry, Json, commit_to
from service.ledger.errors import IntegrityError
from service.ledger.keys import Keys

_TEXT_FIELDS = ("text", "parameters")
_NONCE = bytes(12)  # Safe because each key encrypts exactly once.


class Sealed(NamedTuple):
    name: str
    """Authenticated with the ciphertext, so items cannot be swapped."""
    master: str
    """The id of the master key that wraps `key`."""
    key: bytes
    ciphertext: bytes


class Content(NamedTuple):
    commitment: str
    items: list[Sealed]


Fetch = Callable[[Collection[str]], Mapping[str, Sealed]]


class Vault:
    def __init__(self, keys: Keys) -> None:
        masters = map(bytes.fromhex, (keys.master, *keys.retired_masters))
        self._masters = {
            hashlib.sha256(b"fairwitness master key" + key).hexdigest()[:16]: key for key in masters
        }
        self._naming = bytes.fromhex(keys.naming)
        self.id = next(iter(self._masters))

    def name(self, plain: bytes) -> str:
        """A stable name that reveals nothing without the naming key."""
        return hmac.digest(self._naming, plain, "sha256").hex()

    def seal(self, name: str, plain: bytes) -> Sealed:
        key = os.urandom(32)
        ciphertext = AESGCM(key).encrypt(_NONCE, plain, name.encode())
        return Sealed(name, self.id, aes_key_wrap(self._masters[self.id], key), ciphertext)

    def unseal(self, item: Sealed) -> bytes:
        try:
            key = aes_key_unwrap(self._masters[item.master], item.key)
            return AESGCM(key).decrypt(_NONCE, item.ciphertext, item.name.encode())
        except (InvalidTag, InvalidUnwrap, KeyError):
            raise IntegrityError(f"stored item {item.name} does not decrypt") from None

    def pack(self, fields: Json) -> Content:
        content = {**fields, "salt": os.urandom(16).hex()}
        commitment = commit_to(content)
        items: dict[str, Sealed] = {}

        def store(text: str) -> str:
            plain = text.encode()
            name = self.name(plain)
            if name not in items:
                items[name] = self.seal(name, plain)
            return name

        outline = self.seal(commitment, orjson.dumps(_with_texts(content, store)))
        return Content(commitment, [outline, *items.values()])

    def unpack(self, entries: Collection[Entry], fetch: Fetch) -> dict[int, Json]:
        """The content of each entry by its position, checked against the entry's commitment."""
        stored = fetch([entry.commitment for entry in entries if entry.commitment])
        outlines = {name: orjson.loads(self.unseal(item)) for name, item in stored.items()}
        names: set[str] = set()
        _with_texts(list(outlines.values()), names.add)
        texts = {name: self.unseal(item).decode() for name, item in fetch(names).items()}
        contents = {}
        for entry in entries:
            content = _with_texts(outlines.get(entry.commitment or ""), texts.get)
            if commit_to(content) != entry.commitment:
                raise IntegrityError(f"the {entry.kind} of record {entry.exchange} is missing or changed")
            contents[entry.position] = content
        return contents


def _with_texts(value: Any, change: Callable[[str], object]) -> Any:
    """A copy of a JSON value, with `change` applied to each text."""
    if isinstance(value, list):
        return [_with_texts(item, change) for item in value]
    if isinstance(value, dict):
        return {
            field: change(item) if field in _TEXT_FIELDS else _with_texts(item, change)
            for field, item in value.items()
        }
    return value
