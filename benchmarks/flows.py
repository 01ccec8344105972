"""Compare the flows of ihatemoney's REST endpoints with what real requests to them write."""

import argparse
import json
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.corpus.score import HERE, UnavailableError, load_truths, run, source_root
from unwind_analysis.catalog import Catalog
from unwind_analysis.project import Project
from unwind_model.flows import Flow, Step

LEAST_SHARE = 0.9

Tables = frozenset[str]


@dataclass
class Ways:
    """The ways through a flow, each known by the tables that it writes."""

    answered: set[tuple[str | None, Tables]] = field(default_factory=set)
    returned: set[Tables] = field(default_factory=set)

    def through(self, steps: Iterable[Step] | None, ways: set[Tables]) -> set[Tables]:
        """Return those that get past these steps."""
        for step in steps or ():
            if step.kind == "write":
                ways = {one | {_table(step)} for one in ways}
            elif step.kind in ("respond", "throw"):
                self.answered |= {(step.status, one) for one in ways}
                return set()
            elif step.kind == "return":
                self.returned |= ways
                return set()
            elif step.kind in ("condition", "loop", "catch"):
                ways = self.through(step.steps, ways) | self.through(step.otherwise, ways)
            elif step.kind == "transaction":
                ways = self.through(step.steps, ways)
            else:
                inner = Ways(self.answered)
                ways = inner.through(step.steps, ways) | inner.returned
        return ways


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="a Python that has the dependencies of ihatemoney 7.2.1")
    python = parser.parse_args().python
    try:
        root = source_root(next(one for one in load_truths(HERE) if one["name"] == "ihatemoney"))
        recorded = json.loads(run(python, "-B", Path(__file__).with_name("recording.py"), root.parent))
    except UnavailableError as error:
        sys.exit(f"ihatemoney was not run: {error}")
    project = Project(root)
    catalog = Catalog(project.analyse(), project.details)
    flows = [catalog.flow(one) for one in catalog.analysis.routing.routes if " /api/" in one.title]
    if unmatched := recorded.keys() ^ {one.title for one in flows}:
        sys.exit(f"Not both requested and found: {', '.join(sorted(unmatched))}")
    print("| Endpoint | Status | Written | In the flow | On one way through it |\n|---|---|---|---|---|")
    verdicts = [_compare(one, recorded[one.title]["status"], recorded[one.title]["tables"]) for one in flows]
    on_way, whole = map(sum, zip(*verdicts, strict=True))
    print(f"\nOn one way: {on_way} of {len(flows)}. With all branches together: {whole} of {len(flows)}.")
    sys.exit(whole < LEAST_SHARE * len(flows))


def _compare(flow: Flow, status: str, written: list[str]) -> tuple[bool, bool]:
    """Say whether one way through a flow is what was seen, and whether the flow writes nothing else."""
    ways = Ways()
    ways.through(flow.steps, {frozenset()})
    is_way = (status, frozenset(written)) in ways.answered
    listed = sorted({_table(one) for one in flow.walk() if one.kind == "write"})
    cells = (f"`{flow.title}`", status, ", ".join(written), ", ".join(listed), "yes" if is_way else "no")
    print(f"| {' | '.join(cells)} |")
    return is_way, is_way and listed == written


def _table(step: Step) -> str:
    return step.table or step.name or "?"


if __name__ == "__main__":
    main()
