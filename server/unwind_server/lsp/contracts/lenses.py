"""A lens on each operation and entity. It has the verdicts, and cancels the proof or starts another."""

from collections import Counter
from collections.abc import Iterable, Iterator

from lsprotocol import types

from unwind_analysis.contracts.outcomes import Outcome, Verdict
from unwind_analysis.text import Span
from unwind_server.lsp.contract_commands import CANCEL_PROOFS, PROVE
from unwind_server.lsp.contracts.sheet import Sheet

# The worst comes first.
_VERDICTS: tuple[Verdict, ...] = ("refuted", "unknown", "bounded", "proved")


def lenses_of(sheet: Sheet, uri: str) -> Iterator[tuple[Span, types.Command]]:
    proof = sheet.proof
    is_absurd = any(one.check == "consistent" and one.verdict == "refuted" for one in proof.outcomes)
    idle = "Not proved: the invariants conflict" if is_absurd else "Nothing to prove"
    for span, subject in sheet.subjects:
        verdicts = _tally(subject.outcomes(proof.outcomes))
        if sheet.page is None:
            yield span, types.Command("Not proved: the file cannot be read", "")
        elif proof.state == "running":
            title = " · ".join(filter(None, [verdicts, "Proving…", "Cancel"]))
            yield span, types.Command(title, CANCEL_PROOFS, arguments=[uri])
        else:
            state = {
                "off": "",
                "done": "" if verdicts else idle,
                "cancelled": "Cancelled",
                "stopped": "Z3 is not installed" if proof.obstacle.startswith("Z3") else "Stopped",
            }[proof.state]
            title = " · ".join(filter(None, [verdicts, state, "Prove" + " again" * (proof.state != "off")]))
            yield span, types.Command(title, PROVE, arguments=[uri])


def _tally(outcomes: Iterable[Outcome]) -> str:
    counts = Counter(one.verdict for one in outcomes)
    words = {"bounded": "up to a bound"}
    return ", ".join(f"{counts[one]} {words.get(one, one)}" for one in _VERDICTS if counts[one])
