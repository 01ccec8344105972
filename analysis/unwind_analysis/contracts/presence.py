"""Whether a Spec has contracts at all. This is cheap to import and to ask."""

from collections.abc import Mapping
from typing import Any

from unwind_model.spec import Spec

RULE_KEYS = ("invariants", "always", "eventually", "predicates")
CLAUSE_KEYS = ("requires", "ensures", "where")
# With one of these, an operation says in another way what it does.
PROSE_KEYS = ("steps", "rule", "doc", "docRef", "function")


def is_contract(operation: Mapping[str, Any]) -> bool:
    has_heading = any(operation.get(one) is not None for one in ("entity", "action"))
    return any(one in operation for one in CLAUSE_KEYS) or (
        has_heading and not any(map(operation.get, PROSE_KEYS))
    )


def has_written_contracts(spec: Spec) -> bool:
    holders = (one.model_extra or {} for one in (spec, *spec.entities))
    return any(map(is_contract, spec.operations)) or any(one.get(key) for one in holders for key in RULE_KEYS)
