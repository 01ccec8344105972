"""Print the accuracy table of `docs/measurements.md`, with how each application's routes were resolved."""

import sys
from collections import Counter
from pathlib import Path

from benchmarks.corpus.score import HERE, UnavailableError, load_truths, scan, score

UNWIND = str(Path(sys.executable).with_name("unwind"))
KINDS = ("static", "derived", "conditional", "unresolved")


def main() -> None:
    headings = " | ".join(map(str.title, KINDS))
    print(f"| Application | Frameworks | Routes | Precision | Recall | {headings} | Scan |")
    print("|---" * (len(KINDS) + 6) + "|")
    for truth in (truth for truth in load_truths(HERE) if "case" not in truth):
        try:
            spec, seconds = scan(truth, UNWIND)
        except UnavailableError as error:
            print(f"{truth['name']} was not scored: {error}", file=sys.stderr)
            continue
        routes = score(truth, spec)["routes"]
        frameworks = sorted({name for service in spec["services"] for name in service["frameworks"]})
        kinds = Counter(endpoint["resolution"] for endpoint in spec["endpoints"])
        kinds["unresolved"] = len(spec["unresolved"])
        shares = " | ".join(f"{kinds[kind] / max(kinds.total(), 1):.1%}" for kind in KINDS)
        found = f"{len(routes.expected):,} | {routes.precision:.1%} | {routes.recall:.1%}"
        print(
            f"| {truth['name']} | {', '.join(frameworks)} | {found} | {shares} | {seconds:.1f} s |",
            flush=True,
        )


if __name__ == "__main__":
    main()
