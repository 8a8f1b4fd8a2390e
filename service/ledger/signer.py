"""Ed25519 signatures as C2SP signed notes: https://c2sp.org/signed-note and /tlog-checkpoint."""

import hashlib
from base64 import b64encode

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

_ED25519 = b"\x01"


class Signer:
    def __init__(self, origin: str, seed: bytes) -> None:
        self.origin = origin
        self._key = Ed25519PrivateKey.from_private_bytes(seed)
        public = _ED25519 + self._key.public_key().public_bytes_raw()
        self._id = hashlib.sha256(origin.encode() + b"\n" + public).digest()[:4]
        self.verifier_key = f"{origin}+{self._id.hex()}+{b64encode(public).decode()}"

    def note(self, text: str) -> str:
        """`text` ends in a newline."""
        signature = b64encode(self._id + self._key.sign(text.encode())).decode()
        return f"{text}\n— {self.origin} {signature}\n"

    def checkpoint(self, size: int, root: bytes) -> str:
        return self.note(f"{self.origin}\n{size}\n{b64encode(root).decode()}\n")
