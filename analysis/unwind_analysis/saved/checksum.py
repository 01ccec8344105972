"""The checksum of the scanned facts in a Spec, by which an edit to one of them is noticed."""

import hashlib
import json
import re

from unwind_analysis.saved.completing import Data

CHECKSUM_PREFIX = "sha256-"

_DIGITS = 16
# Other tools write 1.0 as 1.
_WHOLE_FLOAT = re.compile(r"\.0(?=[,\]}])")


def checksum_of(scanned: Data) -> str:
    facts = {
        key: sorted(map(_spelled, part)) if key in ("endpoints", "entities") else _spelled(part)
        for key, part in scanned.items()
        if part and key != "schemaVersion"
    }
    return CHECKSUM_PREFIX + hashlib.sha256(_spelled(facts).encode()).hexdigest()[:_DIGITS]


def _spelled(value: object) -> str:
    return _WHOLE_FLOAT.sub("", json.dumps(value, sort_keys=True))
