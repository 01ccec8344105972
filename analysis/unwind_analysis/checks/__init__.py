"""The checks. Each turns facts into diagnostics; `docs/diagnostics.md` describes them for users."""
