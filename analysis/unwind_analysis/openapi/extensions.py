"""The keys under which an export says what Unwind knows beyond OpenAPI. `docs/cli.md` describes them."""

from unwind_analysis.shapes.schemas import EVIDENCE

PROVENANCE = "x-unwind-provenance"
AUTH = "x-unwind-auth"
RATE_LIMITS = "x-unwind-rate-limits"
CONFLICTS = "x-unwind-conflicts"

# These hold only of the code as it was scanned.
MARKS = (EVIDENCE, PROVENANCE, AUTH, RATE_LIMITS, CONFLICTS)
