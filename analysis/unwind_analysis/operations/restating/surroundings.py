"""What bears on a write and is not among the handler's steps: hooks, custom validators and lifecycles."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from unwind_analysis.operations.classifying import quoted
from unwind_analysis.operations.restating.outline import unconditional, walk
from unwind_analysis.operations.restating.values import SELF, field_named
from unwind_analysis.shapes import rules
from unwind_analysis.text import Text
from unwind_model.flows import Step
from unwind_model.spec import Endpoint, Entity, EntityField, Lifecycle, Transition

_SPREADING = ("cascade", "set null", "set default")
_REST_OF_BLOCK = re.compile(rb"([ \t]*)(?:(?!if\b).*(?:\s*\n\1(?!if\b).*)*|.*)")
_HOOK = re.compile(
    rb"@(\w+\.)?(validates|listens_for|(Before|After)(Insert|Update|Remove)|Pre(Persist|Update|Remove))\b"
    rb"|\b(before|after)_?(Bulk)?([cC]reate|[uU]pdate|[sS]ave|[vV]alidat\w+|[dD]estroy)\b|\bvalidate: *\{"
    rb"|\) (Before|After)(Create|Update|Save|Delete)\(|\.pre(<\w+>)?\(|\bdef (save|__init__)\(|\.setter\b"
    rb"|\btransformer:|\bset ?\(\w+\) *\{"
)
_OWN_RULE = re.compile(
    rb"[vV]alidator\(|@(Transform|Validate\w*|validates\w*|(pre|post)_load)\b|\bdef (validate|clean)\w*\("
    rb"|\.(refine|superRefine|transform|pipe|preprocess|custom|check|trim|(to)?([lL]ower|[uU]pper)[cC]ase)\("
)


class Sources:
    """Hooks and custom rules are looked for in the files that declare the entity or the validator."""

    def __init__(self, text_of: Callable[[str], Text | None]) -> None:
        @cache
        def has(pattern: re.Pattern[bytes], path: str | None) -> bool:
            text = text_of(path) if path else None
            return text is not None and pattern.search(text.data) is not None

        self._has = has
        self._text_of = text_of

    def has_hooks(self, entity: Entity) -> bool:
        """Inherited fields lead to the base classes."""
        return any(self._has(_HOOK, at.file) for one in (entity, *entity.fields) for at in one.provenance)

    def has_own_rules(self, path: str | None) -> bool:
        return self._has(_OWN_RULE, path)

    def returns_at(self, answer: Step) -> bool:
        """Steps leave out the `return` after a response, so it is looked for in the rest of its block."""
        text = self._text_of(answer.file) if answer.file and answer.line else None
        if text is None or str(answer.file).endswith(".py"):
            return text is not None
        start = text.line_start((answer.line or 1) - 1)
        block = _REST_OF_BLOCK.match(text.data, start)
        return bool(block and re.search(rb"\breturn\b", block[0]))


class Made(NamedTuple):
    """A transition that an endpoint makes. With `is_sure`, it does on every way that goes on."""

    entity: Entity
    lifecycle: Lifecycle
    transition: Transition
    is_sure: bool

    @property
    def name(self) -> str:
        return self.transition.action or f"to {self.transition.target}"

    def test(self, states: Sequence[str]) -> str | None:
        """A lifecycle spells each state as a text."""
        own = field_named(self.entity, self.lifecycle.field)
        stored = {str(one): one for one in (own and own.values) or ()}
        if not own or not states or not rules.is_name(own.name) or not set(states) <= stored.keys():
            return None
        values = [stored[one] for one in states]
        return f"{SELF}.{own.name} " + (f"in {rules.listed(values)}" if values[1:] else f"== {values[0]!r}")


def transitions_made(endpoint: Endpoint, handler: Step, entity: Entity) -> Iterator[Made]:
    place = endpoint.handler and (_word(endpoint.handler.name), endpoint.handler.file)
    for lifecycle in entity.lifecycles:
        for transition in lifecycle.transitions:
            is_in_handler = any((transition.action or "", one.file) == place for one in transition.provenance)
            if is_in_handler or any(_makes(one, transition, lifecycle) for one in walk([handler])):
                steps = (one for one in unconditional([handler]) if one.kind != "call")
                yield Made(
                    entity, lifecycle, transition, any(_makes(one, transition, lifecycle) for one in steps)
                )


def doubt_on(entity: Entity, own: EntityField, action: str, *, is_given: bool) -> str | None:
    """Say what else has a say in a field's value."""
    column = re.compile(rf"(?i)\b{re.escape(own.column or own.name)}\b")
    unstated = (one for one in entity.checks or () if "rule" not in one)
    if is_given:
        is_checked = any("sql" not in one or column.search(one["sql"]) for one in unstated)
        return f"a CHECK that bears on {quoted(own.name)} cannot be restated" if is_checked else None
    if own.primary or (own.type == "datetime" and own.generated in ("now", "updated")):
        return None
    is_made_up = own.default_expression or own.generated or (own.default is None and not own.nullable)
    is_open = is_made_up if action == "create" else own.generated in ("updated", "custom")
    return f"no step shows what {quoted(own.name)} gets" if is_open else None


def with_dependants(deleted: Sequence[Entity], entities: Sequence[Entity]) -> list[Entity]:
    """Add those that the database changes when these lose a row."""
    found = list(deleted)
    for parent in found:
        for child in entities:
            own = (
                one for one in child.relationships if one.kind == "belongsTo" and one.target == parent.name
            )
            if any(one.on_delete in _SPREADING for one in own) and all(child is not one for one in found):
                found.append(child)
    return found


def _makes(step: Step, transition: Transition, lifecycle: Lifecycle) -> bool:
    if step.kind == "call" and _word(step.name) == transition.action:
        return any(one.file == own.file for own in transition.provenance for one in walk(step.steps))
    is_there = any((one.file, one.line) == (step.file, step.line) for one in transition.provenance)
    return is_there and (lifecycle.field in (step.values or ()) or _word(step.result) == lifecycle.field)


def _word(name: str | None) -> str:
    return re.split(r"[.#]", name or "?")[-1].rstrip("!")
