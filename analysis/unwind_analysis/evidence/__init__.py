"""What tests, recorded traffic and traced runs say of the code. `docs/evidence.md` gives the rules.

Evidence is laid over the facts and never changes them, so it can add no endpoint, no field and no drift.
"""
