"""A flow as a Mermaid sequence diagram."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from unwind_analysis.diagrams import Diagram
from unwind_analysis.markdown import one_line
from unwind_analysis.narration.folding import Drawn, folded, size_of
from unwind_analysis.narration.outline import outline_of
from unwind_analysis.narration.phrases import MARKS, host_of, phrase_of, spelled, status_of
from unwind_model.flows import Flow, Step
from unwind_model.ids import file_of

_LONGEST_LABEL = 44
_LONGEST_NAME = 24
_MOST_OF_A_ROLE = 4
# Folding keeps every distinct effect, of which there can be any number.
_MOST_STEPS = 150
_BLOCKS = {"condition": "opt", "catch": "opt", "loop": "loop", "transaction": "critical"}
_METHOD = re.compile(r"(.+)[.#][^.#]+")
# Mermaid has no backslash escapes. These start a comment, a directive, a tag, a formula or metadata.
_SPECIAL = re.compile(r"[#;%<&`$@\\]|(?<=wrap):")


class _Role(IntEnum):
    """The order of the columns."""

    CLIENT = 0
    GUARD = 1
    HANDLER = 2
    CODE = 3
    TABLE = 4
    QUEUE = 5
    SERVICE = 6


class _Party(NamedTuple):
    role: _Role
    name: str


_OTHERS = {_Role.CODE: "Other code", _Role.TABLE: "Other tables", _Role.SERVICE: "Other services"}
_GUARDS = _Party(_Role.GUARD, "Guards, middleware")


def flow_diagram(flow: Flow, *, is_numbered: bool = False) -> Diagram:
    """If it `is_numbered`, each label starts with the position of its line in the flow's outline."""
    return Diagram(flow.title, "\n".join(_Drawing(flow, is_numbered=is_numbered).lines()) + "\n")


class _Drawing:
    def __init__(self, flow: Flow, *, is_numbered: bool) -> None:
        self._flow = flow
        self._is_request = flow.id.startswith("endpoint:")
        self._client = _Party(_Role.CLIENT, "Client" if self._is_request else "Caller")
        self._keys = {self._client: "p0"}
        # The participant that each file's plain functions belong to.
        self._files: dict[str | None, _Party] = {}
        self._room = _MOST_STEPS
        lines = outline_of(flow) if is_numbered else []
        self._numbers = {(id(one.step), one.is_other_arm): f"{n}. " for n, one in enumerate(lines, 1)}

    def lines(self) -> Iterator[str]:
        flow, drawn = self._flow, folded(self._flow.steps)
        body = list(self._chain(drawn))
        yield "sequenceDiagram"
        for party in sorted(self._keys, key=lambda one: one.role):
            shape = "actor" if party is self._client else "participant"
            yield f"  {shape} {self._keys[party]} as {_text(party.name, _LONGEST_NAME)}"
        yield from (f"  {line}" for line in body)
        every, shown = sum(1 for _ in flow.walk()), min(size_of(drawn), _MOST_STEPS)
        if shown < every:
            last = self._keys[max(reversed(self._keys), key=lambda one: one.role)]
            yield f"  Note over p0,{last}: {shown} of {every} steps are drawn. The list has them all."

    def _chain(self, drawn: Sequence[Drawn]) -> Iterator[str]:
        """The request passes from link to link. A function's flow is a single call."""
        flow, here = self._flow, self._client
        main = "handler" if self._is_request else "call"
        if not drawn or drawn[0].step.kind != main:
            here = _GUARDS if self._is_request else self._owner(flow.title, flow.id)
            yield self._arrow(self._client, "->>", here, _text(flow.title))
        for one in drawn:
            step = one.step
            is_link = step.kind in ("guard", "middleware", main)
            if step.kind == main:
                handler = self._owner(step.name, step.target or f"::{step.file}")
                label = self._label(step) if here != self._client else self._lead(step) + _text(flow.title)
                yield self._arrow(here, "->>", handler, label)
                here = handler
            elif is_link:
                here = _GUARDS
                yield self._note(here, self._label(step))
            yield from self._within(one, here) if is_link else self._steps([one], here)

    def _owner(self, name: str | None, identity: str) -> _Party:
        method = _METHOD.fullmatch(name or "") if identity.startswith("method:") else None
        party = _Party(_Role.HANDLER, method[1] if method else name or "Handler")
        if not method:
            self._files[file_of(identity)] = party
        return party

    def _within(self, drawn: Drawn, here: _Party) -> Iterator[str]:
        """A sum has lost its conditions, so it must not read as if all of it ran."""
        lines = list(self._steps(drawn.steps, here))
        yield from _block("opt", "some of these", lines) if drawn.is_summed else lines

    def _steps(self, drawn: Sequence[Drawn], here: _Party) -> Iterator[str]:
        for one in drawn:
            if not self._room:
                return
            self._room -= 1
            if one.step.kind in _BLOCKS:
                yield from self._branches(one, here)
            elif one.step.kind == "call":
                yield from self._call(one, here)
            else:
                yield self._effect(one.step, here)
                yield from self._within(one, here)

    def _branches(self, drawn: Drawn, here: _Party) -> Iterator[str]:
        step, then = drawn.step, list(self._within(drawn, here))
        otherwise = list(self._within(drawn._replace(steps=drawn.otherwise), here))
        label = self._label(step)
        if then and otherwise:
            other = f"else {self._numbers.get((id(step), True), '')}Otherwise"
            yield from (f"alt {label}", *_indented(then), other, *_indented(otherwise), "end")
        elif otherwise:
            yield from _block("opt", self._lead(step) + _text(f"Unless {step.expression}"), otherwise)
        else:
            yield from _block(_BLOCKS[step.kind], label, then)

    def _call(self, drawn: Drawn, here: _Party) -> Iterator[str]:
        step, callee = drawn.step, here
        if (
            step.target
            and step.target.startswith("method:")
            and (method := _METHOD.fullmatch(step.name or ""))
        ):
            callee = self._party(_Role.CODE, method[1])
        elif step.target and here != _GUARDS and (file := file_of(step.target)):
            callee = self._files.get(file) or self._party(_Role.CODE, file.rpartition("/")[2])
        if callee == here:
            yield self._note(here, self._label(step))
        else:
            name = (
                re.split(r"[.#]", step.name or "")[-1] if callee.name not in _OTHERS.values() else step.name
            )
            yield self._arrow(here, "->>", callee, self._label(step, name=name))
        yield from self._within(drawn, callee)

    def _effect(self, step: Step, here: _Party) -> str:
        label = self._label(step)
        match step.kind:
            case "read" | "write":
                return self._arrow(here, "->>", self._party(_Role.TABLE, step.name or "Unknown table"), label)
            case "job" | "event":
                return self._arrow(here, "-)", _Party(_Role.QUEUE, f"{step.kind.title()}s"), label)
            case "http":
                other = self._party(_Role.SERVICE, host_of(step) or _OTHERS[_Role.SERVICE])
                return self._arrow(here, "->>", other, label)
            case "respond" | "throw" if step.status:
                cause = f" ({step.name})" if step.name else ""
                text = self._lead(step) + _text(status_of(step).removeprefix("with ") + cause)
                return self._arrow(here, "-->>" if step.kind == "respond" else "--x", self._client, text)
        return self._note(here, label)

    def _party(self, role: _Role, name: str) -> _Party:
        """Columns are few, so that the diagram stays narrow enough to read."""
        roles = (_Role.HANDLER, role) if role is _Role.CODE else (role,)
        if known := next((one for one in self._keys if one.name == name and one.role in roles), None):
            return known
        is_full = sum(one.role is role for one in self._keys) >= _MOST_OF_A_ROLE
        return _Party(role, _OTHERS[role] if is_full else name)

    def _key(self, party: _Party) -> str:
        return self._keys.setdefault(party, f"p{len(self._keys)}")

    def _arrow(self, source: _Party, arrow: str, target: _Party, label: str) -> str:
        return f"{self._key(source)}{arrow}{self._key(target)}: {label}"

    def _note(self, party: _Party, label: str) -> str:
        return f"Note over {self._key(party)}: {label}"

    def _lead(self, step: Step) -> str:
        """A long label loses its end, so its number and its mark come first."""
        return self._numbers.get((id(step), False), "") + (f"{MARKS[step.run]} " if step.run else "")

    def _label(self, step: Step, name: str | None = None) -> str:
        """What a step is given, and what its result is called, is left to the list."""
        brief: dict[str, object] = {"values": None, "run": None, "name": name or step.name}
        brief |= {} if step.kind in ("compute", "loop") else {"result": None}
        brief |= {"expression": None} if step.kind in ("read", "write", "job", "event", "call") else {}
        return self._lead(step) + _text(spelled(phrase_of(step.model_copy(update=brief))))


def _block(word: str, label: str, lines: list[str]) -> list[str]:
    return [f"{word} {label}", *_indented(lines), "end"] if lines else []


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _text(text: str, longest: int = _LONGEST_LABEL) -> str:
    text = " ".join(one_line(text).split()) or "?"
    text = text if len(text) <= longest else f"{text[: longest - 1]}…"
    # Mermaid takes the last semicolon from a line that looks like a style with a colour.
    special = re.compile(f"{_SPECIAL.pattern}|:") if re.search("style|classDef", text) else _SPECIAL
    return special.sub(lambda match: f"#{ord(match[0])};", text)
