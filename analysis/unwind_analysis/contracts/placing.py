"""Turn faults and outcomes into diagnostics, at their places in the Spec's file."""

import re
from collections.abc import Iterable, Iterator

from unwind_analysis.contracts.nodes import Fault
from unwind_analysis.contracts.outcomes import Check, Outcome
from unwind_analysis.drift.tree import Node
from unwind_analysis.facts import Diagnostic, Related
from unwind_analysis.saved.reading import Pointer, Saved
from unwind_analysis.text import Span
from unwind_model.findings import Severity

UNPROVED = "unproved-contract"

_SEVERITIES: dict[str, Severity] = {
    "empty-operation": "warning",
    "overlapping-operations": "warning",
    "unused-entity": "info",
}
_REFUTATIONS: dict[Check, str] = {"distinct": "overlapping-operations", "reachable": "unreachable-state"}
_ESCAPE = re.compile(r"\\(?:x\w{2}|u[dD][89abAB]\w{2}\\u\w{4}|u\w{4}|U\w{8}|.)")


def of_faults(saved: Saved, faults: Iterable[Fault]) -> list[Diagnostic]:
    return [
        Diagnostic(
            one.code,
            _SEVERITIES.get(one.code, "error"),
            _sentence(one.message),
            span_in(saved, one.pointer, one.within),
            related=_related(saved, one.other, "The other one"),
        )
        for one in faults
    ]


def of_outcomes(saved: Saved, outcomes: Iterable[Outcome]) -> list[Diagnostic]:
    """What is unknown for one reason at one place is said once."""
    found: dict[object, Diagnostic] = {}
    for one in outcomes:
        if one.verdict == "refuted":
            found[len(found)] = _refutation(saved, one)
        elif one.verdict == "unknown" and not one.follows_a_fault:
            subject = one.claim.partition("` ")[0] + "`: "
            message = f"It is not known whether {one.claim}: {one.detail.removeprefix(subject)}."
            code = (
                "unreachable-state" if one.check == "reachable" and one.detail.startswith("no ") else UNPROVED
            )
            severity: Severity = "info" if one.is_scanned else "warning"
            diagnostic = Diagnostic(code, severity, message, span_in(saved, one.pointer), subject=one.claim)
            found.setdefault((one.pointer, one.detail), diagnostic)
    return list(found.values())


def span_in(saved: Saved, pointer: Pointer, within: tuple[int, int] | None = None) -> Span:
    """`within` has characters of the text at `pointer`."""
    node = node_at(saved, pointer)
    if within is None or node is None or not node.text:
        return saved.span(*pointer)
    places = character_places(saved, node)
    start, end = (min(one, len(places) - 1) for one in (within[0], max(within[1] - 1, within[0])))
    return Span(saved.path, saved.tree.offset(places[start][0]), saved.tree.offset(places[end][1]))


def node_at(saved: Saved, pointer: Pointer) -> Node | None:
    node: Node | None = saved.tree.root
    for step in pointer:
        if node is not None:
            node = node.get(step) if isinstance(step, str) else next(iter(node.items[step : step + 1]), None)
    return node


def character_places(saved: Saved, node: Node) -> list[tuple[int, int]]:
    """Return where each character of a scalar starts and ends in the tree's source, however it is quoted."""
    written = list(_units(saved.tree.source, node))
    places, at = [], 0
    for character in node.text or "":
        # Indentation and folded line ends are in the source alone.
        while not character.isspace() and at < len(written) - 1 and written[at][2].isspace():
            at += 1
        start, end, spelled = written[min(at, len(written) - 1)]
        places.append((start, end))
        at += spelled.isspace() or spelled.startswith("\\") or not character.isspace()
    return places


def _units(source: str, node: Node) -> Iterator[tuple[int, int, str]]:
    at = node.content_start + bool(node.style)
    if node.style in ("|", ">"):
        at = source.find("\n", at) + 1
    while at < node.end:
        escape = _ESCAPE.match(source, at) if node.style == '"' else None
        end = escape.end() if escape else at + 1 + (node.style == "'" and source.startswith("''", at))
        yield at, end, source[at:end]
        at = end


def _refutation(saved: Saved, outcome: Outcome) -> Diagnostic:
    code = _REFUTATIONS.get(outcome.check, "refuted-contract")
    lines = outcome.example.lines if outcome.example else ()
    message = "\n  ".join([_sentence(outcome.detail)[:-1] + (":" if lines else "."), *lines])
    severity: Severity = (
        "info" if outcome.is_scanned else "warning" if outcome.check == "distinct" else "error"
    )
    related = _related(saved, outcome.other, "The other one" if outcome.check == "distinct" else "The rule")
    return Diagnostic(
        code, severity, message, span_in(saved, outcome.pointer), subject=outcome.claim, related=related
    )


def _related(saved: Saved, pointer: Pointer | None, title: str) -> tuple[Related, ...]:
    return (Related(span_in(saved, pointer), title),) if pointer else ()


def _sentence(text: str) -> str:
    """A name or a type at the start keeps its spelling."""
    is_prose = text.partition(" ")[0] in (
        "a",
        "an",
        "both",
        "it",
        "no",
        "only",
        "predicates",
        "the",
        "there",
        "this",
        "these",
        "write",
    )
    return (text[0].upper() + text[1:] if is_prose else text) + "." * (not text.endswith(("?", ".")))
