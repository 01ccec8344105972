"""Print the drift tables of `docs/measurements.md`. Each miss and each fault goes to stderr."""

import argparse
import gc
import sys
from collections import defaultdict
from collections.abc import Iterable

from benchmarks.corpus.score import HERE, UnavailableError, load_truths, source_root
from benchmarks.drift import round_trips
from benchmarks.drift.application import EXPORT, Application
from benchmarks.drift.mutations import KINDS
from benchmarks.drift.source import to_yaml
from benchmarks.drift.trials import CLEAN, NO_FIX, Respelled, Subject, Trial

TARGET = 0.98
COMMITTED, EXPORTED = "Committed documents", "Exported documents"

# With each document goes the number of changes of each kind, which is smaller where a change takes longer.
_COMMITTED = {
    "airflow": {
        "api_fastapi/core_api/openapi/v2-rest-api-generated.yaml": 1,
        "api_fastapi/core_api/openapi/_private_ui.yaml": 3,
        "api_fastapi/auth/managers/simple/openapi/v2-simple-auth-manager-generated.yaml": 4,
    },
    "gotify": {"docs/spec.json": 4},
    "go8": {"internal/server/docs/swagger.yaml": 6},
}
_EXPORTED = ("fastapi-template", "nestjs-boilerplate", "hono-starter", "fastify-demo", "market")
_CHANGES_TO_AN_EXPORT = 2
_FILLED = (*_EXPORTED, "gotify", "express-realworld", "rails-realworld", "linkding")
_LARGE = ("netbox", "redmine", "directus-api")
_OBJECTS_BETWEEN_COLLECTIONS = 500_000


class Results:
    def __init__(self) -> None:
        self.trials: defaultdict[str, list[Trial]] = defaultdict(list)
        self.respelled: list[Respelled] = []
        self.round_trips: list[list[object]] = []
        self.has_faults = False

    def add(self, application: Application, seed: int, scale: int) -> None:
        name = application.name
        # The collector would otherwise walk the whole analysis many times in each trial.
        gc.freeze()
        for path, each in _COMMITTED.get(name, {}).items():
            self._try(COMMITTED, Subject(application, path, application.text(path), seed), each * scale)
        if name in _EXPORTED:
            subject = Subject(application, EXPORT, to_yaml(application.plain_export()), seed)
            self._try(EXPORTED, subject, _CHANGES_TO_AN_EXPORT * scale)
        exports = list(round_trips.exports(application))
        filled = list(round_trips.from_nothing(application)) if name in _FILLED else []
        for one in exports + filled:
            self._complain(f"{name}, {one.name}", one.faults)
        cells = [name, exports[0].operations, len(exports), sum(len(one.faults) for one in exports)]
        filling = _share(sum(not one.faults for one in filled), len(filled)) if filled else ""
        self.round_trips.append([*cells, filling])

    def _try(self, group: str, subject: Subject, each: int) -> None:
        for trial in subject.mutate(each):
            self.trials[group].append(trial)
            self.has_faults |= trial.fix not in (None, CLEAN, NO_FIX)
            if not trial.is_faultless:
                verdict = f"fix: {trial.fix}" if trial.is_found else "missed"
                print(f"{trial.kind}, {trial.where}: {verdict}", *trial.new[:3], sep="\n  ", file=sys.stderr)
        for one in subject.respell():
            self.respelled.append(one)
            self._complain(f"{one.name}, {one.where}", one.changes)

    def _complain(self, title: str, faults: list[str]) -> None:
        if faults:
            self.has_faults = True
            print(f"{title}: {len(faults)}", *faults[:6], sep="\n  ", file=sys.stderr)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.drift", description=__doc__)
    parser.add_argument("names", nargs="*", help="corpus applications; by default all but the large ones")
    parser.add_argument("--large", action="store_true", help=f"also {', '.join(_LARGE)}")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scale", type=int, default=1, help="make this many times as many changes")
    options = parser.parse_args()
    truths = {one["name"]: one for one in load_truths(HERE) if "case" not in one}
    if unknown := [name for name in options.names if name not in truths]:
        parser.error(f"the corpus has no application {unknown[0]}")
    results = Results()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    for name in options.names or [one for one in truths if options.large or one not in _LARGE]:
        try:
            results.add(Application(name, source_root(truths[name])), options.seed, options.scale)
        except UnavailableError as error:
            print(f"{name} was not measured: {error}", file=sys.stderr)
        gc.unfreeze()
        gc.collect()
    _print_tables(results)
    groups = results.trials.values()
    return int(results.has_faults or any(sum(t.is_found for t in one) < TARGET * len(one) for one in groups))


def _print_tables(results: Results) -> None:
    for group, trials in results.trials.items():
        kinds = {kind.name: [one for one in trials if one.kind == kind.name] for kind in KINDS}
        _print_table(
            [group, "Found", "As a warning", "Shared schema, one finding", "Clean fix", "No fix"],
            [[name, *_cells(own)] for name, own in {**kinds, "**all**": trials}.items() if own],
        )
    silences = defaultdict(list)
    for one in results.respelled:
        silences[one.name].append(not one.changes)
    _print_table(["Respelling", "Same findings"], [[k, _share(sum(v), len(v))] for k, v in silences.items()])
    headings = ["Application", "Endpoints", "Exports", "Findings", "Filled from nothing, valid and silent"]
    _print_table(headings, results.round_trips)


def _cells(trials: list[Trial]) -> list[object]:
    found = [one for one in trials if one.is_found]
    shared, fixed = [one for one in found if one.is_shared], [one for one in found if one.fix != NO_FIX]
    return [
        f"{_share(len(found), len(trials))} ({len(found) / len(trials):.1%})",
        sum(one.is_warning for one in found),
        _share(sum(len(one.new) == 1 for one in shared), len(shared)) if shared else "",
        _share(sum(one.fix == CLEAN for one in fixed), len(fixed)),
        len(found) - len(fixed),
    ]


def _share(part: int, whole: int) -> str:
    return f"{part} of {whole}"


def _print_table(headings: list[str], rows: Iterable[list[object]]) -> None:
    lines = [f"| {' | '.join(map(str, row))} |" for row in rows]
    if lines:
        print(f"| {' | '.join(headings)} |", "|---" * len(headings) + "|", *lines, "", sep="\n")


if __name__ == "__main__":
    sys.exit(main())
