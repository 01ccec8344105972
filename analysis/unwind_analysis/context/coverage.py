"""Context coverage: the share of MUST nodes with no open high-priority gap."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from unwind_analysis.context.register import Register
from unwind_model.gaps import Gap
from unwind_model.spec import Spec


class ContextCoverage(NamedTuple):
    """`must` counts the MUST nodes. `blocked` has those with an open high-priority gap, which are `gaps`."""

    must: int
    blocked: tuple[str, ...]
    gaps: tuple[Gap, ...]

    @property
    def covered(self) -> int:
        return self.must - len(self.blocked)

    @property
    def share(self) -> float:
        return self.covered / self.must if self.must else 1.0

    @property
    def percent(self) -> int:
        """It is rounded down, so that 100 means all."""
        return self.covered * 100 // self.must if self.must else 100


def context_coverage(spec: Spec, register: Register, ids: Collection[str] | None = None) -> ContextCoverage:
    """`ids` limits it to some nodes, such as a slice's. A gap may name a node by a former id."""
    nodes = list(priorities_of(spec))
    must = {name for name, priority, _ in nodes if priority == "MUST" and (ids is None or name in ids)}
    current = {alias: name for name, _, aliases in nodes for alias in aliases}
    current |= {name: name for name, _, _ in nodes}
    blocked: set[str] = set()
    gaps = []
    for gap in register.gaps:
        if gap.is_blocking and (own := must.intersection(current.get(one) for one in gap.nodes)):
            blocked |= own
            gaps.append(gap)
    return ContextCoverage(len(must), tuple(sorted(blocked)), tuple(gaps))


def priorities_of(spec: Spec) -> Iterator[tuple[str, str, list[str]]]:
    """Yield each node's id, priority and former ids. One that has no priority is a MUST."""
    for endpoint in spec.endpoints:
        yield endpoint.id, endpoint.priority, endpoint.aliases or []
    for entity in spec.entities:
        yield entity.id, entity.priority or "MUST", entity.aliases or []
    for operation in spec.operations:
        if isinstance(name := operation.get("id"), str):
            yield name, str(operation.get("priority") or "MUST").upper(), _texts(operation.get("aliases"))


def _texts(value: Any) -> list[str]:
    return [one for one in value if isinstance(one, str)] if isinstance(value, list) else []
