"""`unwind prove`: lint a Spec's contracts, and prove them."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from unwind_analysis.contracts.outcomes import Bounds, Outcome
from unwind_analysis.contracts.placing import UNPROVED, of_faults, of_outcomes, span_in
from unwind_analysis.contracts.reading import Reading, read_contracts
from unwind_analysis.facts import Diagnostic
from unwind_analysis.saved.finding import saved_file
from unwind_analysis.saved.reading import Saved, SavedError, read_saved_file
from unwind_model.findings import Finding
from unwind_model.wording import counted
from unwind_server.cli.checking.places import finding_in
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import print_lines, print_text
from unwind_server.cli.scanning import progress

NO_SOLVER = "proofs need Z3: install Unwind with its extra `prove`, as in `pipx install '.[prove]'`"

_INTERRUPTED = 130
_WORDS = {"proved": "proved", "bounded": "holds", "refuted": "refuted", "unknown": "unknown"}


@dataclass(frozen=True)
class Proof:
    saved: Saved
    contracts: Reading
    outcomes: list[Outcome]

    def findings(self, diagnostics: Sequence[Diagnostic]) -> list[Finding]:
        texts = {self.saved.path: self.saved.text}
        return [finding_in(texts, one) for one in sorted(diagnostics, key=lambda one: one.span.start)]


def run_prove(path: Path, bounds: Bounds, *, lists_all: bool, as_json: bool) -> int:
    file = saved_file(path) if path.is_dir() else path
    try:
        saved = read_saved_file(file)
    except SavedError as error:
        raise UsageError(str(error)) from error
    if not has_solver():
        raise UsageError(NO_SOLVER)
    proof = proof_of(saved, read_contracts(saved.spec), bounds)
    findings = proof.findings(
        [*of_faults(saved, proof.contracts.faults), *of_outcomes(saved, proof.outcomes)]
    )
    counts = Counter[str](one.verdict for one in proof.outcomes)
    if as_json:
        report = {
            "formatVersion": 1,
            "counts": {one: counts[one] for one in _WORDS},
            "checks": [_data(saved, one) for one in proof.outcomes],
            "findings": [one.model_dump(by_alias=True) for one in findings],
        }
        print_text(json.dumps(report, indent=2) + "\n")
    else:
        shown = (one for one in proof.outcomes if lists_all or one.verdict == "bounded")
        told = [one for one in findings if lists_all or one.fails_check or one.code != UNPROVED]
        rest = [
            f"--all says why {counted(len(findings) - len(told), 'scanned contract')} could not be judged."
        ]
        print_lines(
            [*map(_line, shown), *lines_of(told), _summary(proof), *(rest if told != findings else ())]
        )
    return int(any(one.fails_check for one in findings))


def has_solver() -> bool:
    return find_spec("z3") is not None


def proof_of(saved: Saved, contracts: Reading, bounds: Bounds) -> Proof:
    from unwind_analysis.contracts.proving import prove

    outcomes: list[Outcome] = []

    def collect(report: Callable[[str], None]) -> None:
        for one in prove(contracts, bounds):
            outcomes.append(one)
            report(f"Proving: {counted(len(outcomes), 'check')} made")

    # Python sees Ctrl-C only between Z3's calls, and drops it in a destructor, so this thread only waits.
    with ThreadPoolExecutor(1) as pool:
        try:
            with progress() as report:
                pool.submit(collect, report).result()
        except KeyboardInterrupt:
            os._exit(_INTERRUPTED)
    return Proof(saved, contracts, outcomes)


def lines_of(findings: Sequence[Finding]) -> Iterator[str]:
    for one in findings:
        first, *example = one.message.split("\n")
        yield f"{one.path}:{one.line}:{one.column}: {one.severity}: {first.removesuffix(':')} [{one.code}]"
        yield from (f"  {line}" for line in example)
        yield from (f"    {other.path}:{other.line}:{other.column}: {other.message}" for other in one.related)


def _line(outcome: Outcome) -> str:
    detail = {"bounded": f", {outcome.detail}", "unknown": f": {outcome.detail}"}.get(outcome.verdict, "")
    return f"{_WORDS[outcome.verdict]:8} {outcome.claim}{detail}"


def _summary(proof: Proof) -> str:
    faults = f" {counted(len(proof.contracts.faults), 'lint')}." * bool(proof.contracts.faults)
    if not proof.outcomes:
        return f"{proof.saved.path} has no contracts to prove.{faults}"
    counts, words = Counter[str](one.verdict for one in proof.outcomes), _WORDS | {"bounded": "up to a bound"}
    listed = ", ".join(f"{counts[verdict]} {word}" for verdict, word in words.items() if counts[verdict])
    return f"{counted(len(proof.outcomes), 'check')}: {listed}.{faults}"


def _data(saved: Saved, outcome: Outcome) -> dict[str, Any]:
    return {
        "check": outcome.check,
        "claim": outcome.claim,
        "operation": outcome.operation,
        "verdict": outcome.verdict,
        "detail": outcome.detail or None,
        "line": saved.text.line_of(span_in(saved, outcome.pointer).start) + 1,
        "example": outcome.example and outcome.example.data,
    }
