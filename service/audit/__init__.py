"""Periodic audits: check the ledger, count a period, and append a signed record of both."""
