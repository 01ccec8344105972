"""Word a hover on contract text."""

from collections.abc import Iterable, Iterator

from lsprotocol import types

from unwind_analysis import markdown
from unwind_analysis.contracts.names import Predicate
from unwind_analysis.contracts.nodes import Clause, Entity, Mention, Operation
from unwind_analysis.contracts.outcomes import Outcome
from unwind_analysis.saved.reading import Pointer
from unwind_server.lsp.contracts.page import Subject
from unwind_server.lsp.contracts.sheet import Sheet
from unwind_server.lsp.contracts.targets import Target
from unwind_server.lsp.contracts.vocabulary import Word, signature_of
from unwind_server.lsp.styles import Style

_MOST_LISTED = 12
_LABELS = {"refuted": "Refuted", "unknown": "Unknown", "bounded": "Holds up to a bound"}
_STATES = {
    "off": "Not proved: the setting `proofs` is off.",
    "running": "Proving…",
    "cancelled": "The proof was cancelled before it had checked everything.",
}
_BUILT_IN = {
    "self": "The row that this is about",
    "result": "What the operation gives back",
    "now": "The time at which the operation runs",
}


def described(target: Target, sheet: Sheet, style: Style, uri: str) -> str:
    writer = _Writer(target, sheet, style, uri)
    sections = ("\n\n".join(one) for one in (writer.heading(), writer.verdicts()))
    return style.rule.join(filter(None, sections))


class _Writer:
    def __init__(self, target: Target, sheet: Sheet, style: Style, uri: str) -> None:
        self._target, self._proof, self._style, self._uri = target, sheet.proof, style, uri

    def heading(self) -> Iterator[str]:
        style = self._style
        match what := self._target.what:
            case Mention():
                yield self._title(f"{what.name}: {what.type}", self._about(what))
            case Word():
                yield self._title(what.signature, "function")
                yield style.prose(what.summary)
            case Predicate():
                yield self._title(signature_of(what), "predicate" + self._declared(what.pointer))
                yield self._block([" ".join(what.text.split())])
            case Entity():
                yield self._title(what.name, "entity")
                yield self._listed(
                    style.code(f"{one.name}: {one.type.kind if one.name == what.key else one.type}")
                    for one in what.fields.values()
                )
            case Operation():
                yield from self._operation(what)

    def verdicts(self) -> Iterator[str]:
        outcomes, clause, proof = self._outcomes(), self._target.clause, self._proof
        if outcomes is None:
            return
        if clause and clause.problem and not clause.is_faulty:
            yield self._style.prose(f"Nothing can be proved from this clause: {clause.problem}.")
        others = [one for verdict in _LABELS for one in outcomes if one.verdict == verdict]
        for one in others[:_MOST_LISTED]:
            yield from self._verdict(one)
        if rest := others[_MOST_LISTED:]:
            yield f"And {len(rest)} more that are not proved."
        if proved := [one for one in outcomes if one.verdict == "proved"]:
            yield from self._proved(proved)
        if proof.state != "done":
            yield self._style.prose(_STATES.get(proof.state) or f"Not all was checked: {proof.obstacle}.")

    def _outcomes(self) -> list[Outcome] | None:
        """A clause of an operation has that operation's, since none is proved without the others."""
        target, among = self._target, self._proof.outcomes
        reading, clause = target.page.reading, target.clause
        if isinstance(target.what, Entity):
            return Subject(target.what.pointer).outcomes(among)
        for one in reading.operations:
            if one is target.what or clause in one.clauses:
                return Subject(one.pointer, one).outcomes(among)
        return (
            Subject(clause.pointer).outcomes(among) if clause and clause not in reading.predicates else None
        )

    def _proved(self, proved: list[Outcome]) -> Iterator[str]:
        """A hover in a clause is mostly for a name, so it sums them up."""
        style, clause, reading = self._style, self._target.clause, self._target.page.reading
        label = f"{style.strong}Proved{style.strong}:"
        if clause is None:
            yield from (label, self._listed(style.prose(one.claim) for one in proved))
            return
        keepers = {one.operation for one in proved if one.other == clause.pointer}
        names = [style.code(one.name) for one in reading.operations if one.id in keepers]
        others = [style.prose(one.claim) for one in proved if one.other != clause.pointer]
        said = [f"kept by {', '.join(names)}"] * bool(names)
        said += [f"{len(others)} checks of this operation"] if others[1:] else others
        yield f"{label} {'; '.join(said)}"

    def _verdict(self, outcome: Outcome) -> Iterator[str]:
        style = self._style
        # The detail of a refutation is the denial of the claim.
        parts = [outcome.detail] if outcome.verdict == "refuted" else [outcome.claim, outcome.detail]
        said = parts[0] + "".join(f" ({one})" for one in parts[1:] if one)
        yield f"{style.strong}{_LABELS[outcome.verdict]}{style.strong}: {style.prose(said)}"
        if outcome.example and outcome.example.lines:
            yield self._block(outcome.example.lines)

    def _operation(self, operation: Operation) -> Iterator[str]:
        style, entity = self._style, operation.entity
        action = "operation" if operation.action == "action" else operation.action
        about = action + (f" of {style.code(entity.name)}" if entity else "")
        yield self._title(
            operation.name, about + (f", by {style.code(operation.by)}" if operation.by else "")
        )
        is_new = bool(entity) and operation.action == "create"
        fields = dict.fromkeys(
            ".".join(one.place.column) for one in operation.writes if not is_new or one.clause
        )
        effects = {
            "Creates a row of": [entity.name] if entity and is_new else [],
            "Sets" if is_new else "Changes": list(fields),
            "Deletes from": list(operation.removals),
        }
        said = [f"{verb} {', '.join(map(style.code, names))}." for verb, names in effects.items() if names]
        yield " ".join(said) or "Changes nothing."
        implied = [
            *self._implied("requires", operation.requires),
            *self._implied("ensures", operation.ensures),
        ]
        if implied:
            yield "Implied:"
            yield self._listed(implied)

    def _implied(self, key: str, clauses: Iterable[Clause]) -> Iterator[str]:
        return (f"{key} {self._style.code(one.text)}" for one in clauses if one.implied)

    def _about(self, mention: Mention) -> str:
        if mention.kind == "variable":
            return _BUILT_IN.get(mention.name, "variable")
        kind = "the rows of the entity" if mention.kind == "entity" else mention.kind
        return kind + (self._declared(mention.declared) if mention.declared else "")

    def _declared(self, pointer: Pointer) -> str:
        page = self._target.page
        line = page.saved.text.line_of(page.name_span(pointer).start) + 1
        return f", declared on {self._style.link(f'line {line}', self._uri, line)}"

    def _title(self, name: str, about: str) -> str:
        style = self._style
        return f"{style.strong}{style.code(name)}{style.strong} · {about}"

    def _listed(self, items: Iterable[str]) -> str:
        listed = list(items)
        rest = [f"and {len(listed) - _MOST_LISTED} more"] * (len(listed) > _MOST_LISTED)
        return "\n".join(f"- {one}" for one in (*listed[:_MOST_LISTED], *rest))

    def _block(self, lines: Iterable[str]) -> str:
        text = "\n".join(map(markdown.one_line, lines))
        return markdown.block(text) if self._style.kind == types.MarkupKind.Markdown else text
