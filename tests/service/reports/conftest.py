from tests.service.ledger.conftest import clock, data_dir, ledger

__all__ = ["clock", "data_dir", "ledger"]
