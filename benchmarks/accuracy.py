"""Print the accuracy tables of `docs/measurements.md`, and check each application's exported OpenAPI."""

import sys
from collections import Counter
from pathlib import Path

from openapi_spec_validator import OpenAPIV31SpecValidator

from benchmarks.corpus.score import ASPECTS, HERE, Json, Score, UnavailableError, load_truths, scan, score
from unwind_analysis.openapi import to_openapi
from unwind_model.spec import Spec

UNWIND = str(Path(sys.executable).with_name("unwind"))
KINDS = ("static", "derived", "conditional", "unresolved")


def main() -> None:
    headings = " | ".join(map(str.title, KINDS))
    print(f"| Application | Frameworks | Routes | Precision | Recall | {headings} |")
    print("|---" * (len(KINDS) + 5) + "|")
    details = []
    for truth in (truth for truth in load_truths(HERE) if "case" not in truth):
        try:
            spec, _ = scan(truth, UNWIND)
        except UnavailableError as error:
            print(f"{truth['name']} was not scored: {error}", file=sys.stderr)
            continue
        scores = score(truth, spec)
        routes = scores["routes"]
        details.append(_details_row(truth["name"], scores, spec))
        frameworks = sorted({name for service in spec["services"] for name in service["frameworks"]})
        kinds = Counter(endpoint["resolution"] for endpoint in spec["endpoints"])
        kinds["unresolved"] = len(spec["unresolved"])
        shares = " | ".join(f"{kinds[kind] / max(kinds.total(), 1):.1%}" for kind in KINDS)
        found = f"{len(routes.expected):,} | {routes.precision:.1%} | {routes.recall:.1%}"
        print(
            f"| {truth['name']} | {', '.join(frameworks)} | {found} | {shares} |",
            flush=True,
        )
    print(f"\n| Application | {' | '.join(map(str.title, ASPECTS[1:]))} | Auth known | OpenAPI |")
    print("|---" * (len(ASPECTS) + 2) + "|", *details, sep="\n")


def _details_row(name: str, scores: dict[str, Score], spec: Json) -> str:
    cells = [_cell(scores[aspect]) if aspect in scores else "" for aspect in ASPECTS[1:]]
    known = sum(endpoint["auth"] != "unknown" for endpoint in spec["endpoints"]) / len(spec["endpoints"])
    document = to_openapi(Spec.model_validate(spec), name)
    fault = next(OpenAPIV31SpecValidator(document).iter_errors(), None)
    verdict = "valid" if fault is None else f"invalid: {fault.message[:200]}"
    return f"| {name} | {' | '.join(cells)} | {known:.0%} | {verdict} |"


def _cell(tally: Score) -> str:
    is_exact = tally.expected == tally.reported
    return (
        "" if is_exact else f"{tally.precision:.1%} / {tally.recall:.1%} of "
    ) + f"{len(tally.expected):,}"


if __name__ == "__main__":
    main()
