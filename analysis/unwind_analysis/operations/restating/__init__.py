"""Restate what an endpoint checks and writes as a contract. `docs/scanned-contracts.md` has the rules."""
