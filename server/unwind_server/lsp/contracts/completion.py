"""What can be typed at a place in a contract. A half-typed clause has no tree, so this goes by its text."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from lsprotocol.types import CompletionItemKind as Kind

from unwind_analysis.contracts.expressions import RESULT, Expression, variable
from unwind_analysis.contracts.heading import ACTIONS
from unwind_analysis.contracts.names import Meaning, Scope, members_of
from unwind_analysis.contracts.nodes import Operation
from unwind_analysis.contracts.operations import scope_of
from unwind_analysis.contracts.reading import Reading, read_contracts
from unwind_analysis.markdown import one_line
from unwind_analysis.saved.reading import Pointer
from unwind_analysis.text import Text
from unwind_server.lsp.contracts.mending import Typing, typing_at
from unwind_server.lsp.contracts.targets import predicate_at
from unwind_server.lsp.contracts.vocabulary import FUNCTION_WORDS, METHOD_WORDS, signature_of

# Only so much before the cursor is looked at, which bounds the patterns' work.
_REACH = 400
_STRING = r"""(?:"[^"]*"|'[^']*')"""
_PATH = r"(?:old\([\w.]+\)|\b[^\W\d]\w*)(?:\.\w+)*"
_OPEN_STRING = re.compile(rf"""(?:[^"']|{_STRING})*+(["'])(.*)""", re.DOTALL)
_COMPARED = re.compile(rf"({_PATH})\s*(?:[=!]=|(?:\bnot\s+)?\bin\s*[(\[{{](?:\s*{_STRING}\s*,)*)\s*\Z")
_HOLDER = re.compile(rf"({_PATH})\.\Z")
_LOOP = re.compile(rf"\bfor\s+([^\W\d]\w*)\s+in\s+({_PATH})")
_PLAIN_VALUE = re.compile(r"[\w .+/-]+")
_KINDS = {"field": Kind.Field, "entity": Kind.Class}


class Offer(NamedTuple):
    """It takes the place of what is `typed` before the cursor."""

    label: str
    kind: Kind
    detail: str
    about: str = ""
    inserted: str = ""
    typed: str = ""


def offers_at(name: str, text: Text, offset: int) -> list[Offer]:
    if (typing := typing_at(name, text, offset)) is None:
        return []
    reading, before = read_contracts(typing.saved.spec), typing.before
    word = re.split(r"\W", before)[-1]
    scope = _scope(reading, typing.pointer)
    offers = _of_clause(scope, typing, word) if scope else _of_heading(reading, typing.pointer)
    return [
        one._replace(typed=one.typed or word, detail=one_line(one.detail))
        for one in offers
        if one.label.isprintable() and text.data.endswith((one.typed or word).encode(), 0, offset)
    ]


def _of_heading(reading: Reading, pointer: Pointer) -> Iterator[Offer]:
    operation = _operation(reading, pointer)
    match pointer:
        case ("operations", int(), "entity"):
            yield from (Offer(name, Kind.Class, "entity") for name in reading.entities)
        case ("operations", int(), "action"):
            yield from (Offer(name, Kind.EnumMember, "action") for name in ACTIONS)
        case ("operations", int(), "by") if operation and (entity := operation.entity):
            unique = (one for one in entity.fields.values() if one.declared.unique or one.name == entity.key)
            yield from (Offer(one.name, Kind.Field, str(one.type)) for one in unique)


def _operation(reading: Reading, pointer: Pointer) -> Operation | None:
    return next((one for one in reading.operations if one.pointer == pointer[:2]), None)


def _scope(reading: Reading, pointer: Pointer) -> Scope | None:
    """Return None unless the pointer leads to a clause."""
    entity = next((one for one in reading.entities.values() if one.pointer == pointer[:2]), None)
    operation = _operation(reading, pointer)
    match pointer[2:] if entity or operation else pointer:
        case ("predicates", _) if predicate := predicate_at(reading, pointer):
            bound = {name: variable(name, kind) for name, kind in predicate.parameters.items()}
            return replace(reading.reader.scope(entity), bound=bound)
        case (key,) | (key, int()) | (key, "rule") | (key, int(), "rule"):
            if operation and key in ("requires", "ensures", "where"):
                return scope_of(operation, reading.reader, str(key))
            if not operation and key in ("invariants", "always", "eventually"):
                return reading.reader.scope(entity, "step" if key == "always" else "state")
    return None


def _of_clause(scope: Scope, typing: Typing, word: str) -> Iterator[Offer]:
    for name, source in _LOOP.findall(f"{typing.before} {typing.after}"):
        if (rows := _value(scope, source)) and rows.type.item:
            scope = scope.binding(name, variable(name, rows.type.item))
    if string := _OPEN_STRING.fullmatch(typing.before):
        quote, typed = string.groups()
        closer = quote * (quote not in typing.after and quote != typing.quote)
        for one in _values(scope, typing.before[: string.start(1)], ""):
            yield one._replace(inserted=one.label + closer, typed=typed)
        return
    head = typing.before.removesuffix(word)[-_REACH:]
    if holder := _HOLDER.search(head):
        yield from _members(scope, holder[1])
    elif not (head.endswith(".") or word[:1].isdigit() or re.search(r"\bfor\s+\Z", head)):
        yield from _values(scope, head, "'" if typing.quote == '"' else '"')
        yield from _names(replace(scope, is_in_old=_is_in_old(head)))


def _is_in_old(head: str) -> bool:
    calls: list[str] = []
    for token in re.findall(r"\bold\(|[()]", re.sub(_STRING, "", head)):
        calls = calls[:-1] if token == ")" else [*calls, token]
    return "old(" in calls


def _value(scope: Scope, path: str) -> Expression | None:
    first, *rest = re.sub(r"^old\(|\)", "", path).split(".")
    scope = replace(scope, is_in_old=path.startswith("old("))
    found = scope.meaning(first)
    if rest and first == "input" and not found:
        found = scope.input(rest.pop(0))
    elif rest and first == RESULT and scope.output(rest[0]):
        found = scope.output(rest.pop(0))
    for name in rest:
        found = scope.member_of(found.expression, name) if found and found.expression.type.entity else None
    return found.expression if found else None


def _values(scope: Scope, head: str, quote: str) -> Iterator[Offer]:
    """Yield the values of the enum that is being compared."""
    compared = _COMPARED.search(head[-_REACH:])
    if value := compared and _value(scope, compared[1]):
        for one in (one for one in value.type.values if _PLAIN_VALUE.fullmatch(str(one))):
            spelled = f"{quote}{one}{quote}" if isinstance(one, str) else str(one)
            yield Offer(str(one), Kind.EnumMember, str(value.type), inserted=spelled)


def _members(scope: Scope, path: str) -> Iterator[Offer]:
    value = _value(scope, path)
    if path == "input" and not value:
        yield from (_offer(name, scope.input(name)) for name in scope.inputs)
    if path == RESULT:
        yield from (
            _offer(name, one) for name in scope.outputs if name != RESULT and (one := scope.output(name))
        )
    if value and value.type.entity:
        names = (one for one in members_of(scope.entities[value.type.entity]) if one.isidentifier())
        yield from (_offer(name, scope.member_of(value, name)) for name in names)
    elif value and value.type.kind == "string":
        yield from (Offer(name, Kind.Method, *word) for name, word in METHOD_WORDS.items())


def _names(scope: Scope) -> Iterator[Offer]:
    yield from (_offer(name, scope.meaning(name)) for name in scope.names() if name.isidentifier())
    if scope.inputs and not scope.meaning("input"):
        yield Offer("input", Kind.Variable, "the inputs")
    for name, one in scope.predicates.items():
        if one.entity is None or (one.entity is scope.entity and scope.has_row):
            yield Offer(name, Kind.Function, signature_of(one), one.text)
    has_old = scope.moment in ("ensures", "step") and not scope.is_in_old
    yield from (
        Offer(name, Kind.Function, *word) for name, word in FUNCTION_WORDS.items() if has_old or name != "old"
    )
    yield from (Offer(name, Kind.Constant, "constant") for name in ("None", "True", "False"))


def _offer(name: str, meaning: Meaning | None) -> Offer:
    assert meaning
    mention = meaning.mention
    return Offer(name, _KINDS.get(mention.kind, Kind.Variable), f"{mention.kind}: {mention.type}")
