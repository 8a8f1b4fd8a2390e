"""The system of record: an append-only Merkle log, with text encrypted beside it."""
