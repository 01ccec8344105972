"""Jbuilder: run a view and its partials, and collect the shape of what they build."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate.branches import circumstance
from unwind_analysis.evaluate.budget import OverrunError, ThrownError
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Conditions,
    Frame,
    Native,
    Obj,
    Scope,
    Value,
    text_of,
)
from unwind_analysis.exchanges.ruby.known import one_or_many, sample_of, subject_of
from unwind_analysis.exchanges.ruby.macros import Declared
from unwind_analysis.exchanges.ruby.rails.controller import Controller, is_exhaustive
from unwind_analysis.exchanges.ruby.rails.templates import templates_of
from unwind_analysis.frameworks.rails.ruby import Options, options_of, read_call
from unwind_analysis.languages.ruby.calling import block_of, call_block, send, symbol
from unwind_analysis.limits import REQUEST_STEPS
from unwind_analysis.orms.ruby.active_record.naming import inflections_of
from unwind_analysis.orms.ruby.active_record.rows import Row
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Property, Schema
from unwind_analysis.validators.ruby.keys import respell
from unwind_analysis.validators.ruby.views import View

_VIEW_STEPS = 2 * REQUEST_STEPS
_KEY_FORMAT = re.compile(rb"(?m)^\s*Jbuilder\.key_format[ (]+:?(camelize|dasherize)\W*(lower)?")


class Jbuilder(Model):
    name = "jbuilder"
    title = "Jbuilder"
    covers = "Views with their partials, collections, `extract!`, `merge!`, conditions and key formats"
    omits = "Helpers other than the controller's and the application's, and a partial within itself"


def render_view(controller: Controller, path: str, given: Options) -> Schema:
    vm = controller.exchange.vm
    left, depth = vm.budget.deadline - vm.budget.steps, vm.depth
    builder, vm.depth = _Builder(controller, path), 0
    try:
        return builder.build(partial(builder.run, path, given))
    finally:
        vm.budget.deadline, vm.depth = vm.budget.steps + left, depth


class _Node:
    """An object or an array that is being built. `others` are what else it may be."""

    def __init__(self, conditions: Conditions, style: str | None) -> None:
        self.conditions = conditions
        self.style = style
        self.fields: defaultdict[str, list[tuple[Conditions, Schema]]] = defaultdict(list)
        self.others: list[Schema] = []
        self.is_open = False

    def schema(self, evidence: Evidence) -> Schema:
        properties = []
        for name, ways in self.fields.items():
            schema = schemas.union_of(one for _, one in ways)
            is_sure = is_exhaustive((when for when, _ in ways), self.conditions)
            properties.append(Property(name, schemas.marked(schema, ways[0][1][schemas.EVIDENCE]), is_sure))
        keywords = {"additionalProperties": True} if self.is_open else {}
        own = [schemas.object_of(properties, evidence, **keywords)] if properties else []
        return schemas.union_of([*own, *(schemas.marked(one, evidence) for one in self.others)])


class _Builder(Native):
    """`json`."""

    def __init__(self, controller: Controller, path: str) -> None:
        super().__init__()
        self._controller = controller
        self._session = controller.exchange.session
        self._vm = self._session.vm
        self._end = self._vm.budget.steps + _VIEW_STEPS
        self._running: list[str] = []
        self._at = controller.exchange.here or ir.Site(path, (), 0)
        self._node = _Node((), self._usual_style())

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return None if name.startswith(("<", "@")) else Builtin(partial(self._call, name))

    def build(self, fill: Callable[[], object]) -> Schema:
        """Return the shape of what an action adds to a new node."""
        outer, evidence = self._node, Evidence("serializer", Jbuilder.name, self._at)
        node = self._node = _Node(self._vm.conditions, outer.style)
        try:
            self._spaciously(fill)
        finally:
            self._node = outer
        return node.schema(evidence)

    def run(self, path: str, given: Options) -> None:
        vm, body = self._vm, self._vm.enter(path, ())
        if body is None or path in self._running:
            self._node.is_open = True
            return
        module = vm.module(path)
        scope = Scope(None, Frame(module, conditions=vm.conditions))
        vm.language.prepare_module(vm, module, scope)
        scope.slots[ir.THIS] = View(self._controller, {**given, "json": self})
        self._running.append(path)
        try:
            with vm.under(()):
                vm.run(body.statements, scope)
        finally:
            self._running.pop()

    def _spaciously(self, action: Callable[[], object]) -> None:
        """A block gets half of its caller's steps, which would leave none to one that is nested deep."""
        budget = self._vm.budget
        outer, budget.deadline = budget.deadline, 2 * self._end - budget.steps
        try:
            action()
        except (OverrunError, ThrownError):
            self._node.is_open = True
        finally:
            budget.deadline = outer
        self._node.is_open |= budget.steps > self._end

    def _call(self, name: str, vm: Machine, given: Arguments) -> Value:
        self._at = vm.call_stack[-1].at if vm.call_stack else self._at
        called, node = Declared(name, read_call(vm, given), self._at), self._node
        first, block = given.at(0), block_of(given)
        rest = Arguments(given.positional[1:], given.named)
        match name:
            case "set!" if text_of(first) is None:
                node.is_open = True
            case "set!":
                self._set(text_of(first) or "", rest, called.at)
            case "call" if block:
                node.others.append(self._array(first, rest))
            case "extract!" | "call":
                self._extract(first, rest)
            case "array!":
                node.others.append(self._array(first, rest))
            case "child!":
                node.others.append(schemas.array_of(self.build(partial(call_block, vm, block, self))))
            case "partial!":
                self._partial(called)
            case "merge!":
                self._merge(self._session.shape(first, called.at))
            case "cache!" | "cache_if!" | "cache_root!":
                self._spaciously(partial(call_block, vm, block))
            case "key_format!":
                node.style = called.text("camelize") or {"camelize": "upper"}.get(
                    called.first or "", called.first
                )
            case "nil!" | "null!":
                node.others.append(schemas.NULL)
            case _ if name.endswith("!"):
                node.is_open |= name not in ("ignore_nil!", "deep_format_keys!")
            case _:
                self._set(name, given, called.at)
        return unknown()

    def _set(self, key: str, given: Arguments, at: ir.Site) -> None:
        vm, block, value = self._vm, block_of(given), given.get(0)
        rest = Arguments(given.positional[1:], given.named)
        if value is None:
            schema = self.build(partial(call_block, vm, block, self)) if block else schemas.NULL
        elif block:
            schema = self._array(value, rest)
        elif rest.positional:
            schema = one_or_many(vm, value, self._item(subject_of(vm, value), rest))
        elif isinstance(value, Obj) and {"partial", "collection"} <= value.slots.keys():
            schema = self._array(value.slots["collection"], Arguments([value]))
        else:
            schema = self._session.shape(value, at)
        self._add(key, schema, at)

    def _add(self, key: str, schema: Schema, at: ir.Site | None, *, is_sure: bool = True) -> None:
        marked = schemas.marked(schema, Evidence("serializer", Jbuilder.name, at))
        doubt = () if is_sure else (circumstance("if it is there"),)
        self._node.fields[respell(key, self._node.style)].append(((*self._vm.conditions, *doubt), marked))

    def _array(self, collection: Value, given: Arguments) -> Schema:
        if given.positional or block_of(given):
            return schemas.array_of(self._item(sample_of(self._vm, collection), given))
        return schemas.array_of(schemas.items_of(self._session.shape(collection, self._at)) or {})

    def _item(self, value: Value, given: Arguments) -> Schema:
        options = options_of(given.positional[-1]) if given.positional else {}
        if block := block_of(given):
            return self.build(partial(call_block, self._vm, block, value))
        if "partial" in options:
            return self.build(partial(self._include, text_of(options["partial"]), options, value))
        return self.build(partial(self._extract, value, given))

    def _extract(self, value: Value, given: Arguments) -> None:
        vm, called = self._vm, Declared("", read_call(self._vm, given), self._at)
        self._node.is_open |= len(called.words) < len(given.positional)
        for name, at in called.named():
            found = send(vm, value, "[]", symbol(name)) if isinstance(value, Obj) else send(vm, value, name)
            self._add(name, self._session.shape(found, at), at)

    def _merge(self, schema: Schema) -> None:
        if schemas.items_of(schema) is not None:
            self._node.others.append(schema)
            return
        self._node.is_open |= "type" not in schema or "additionalProperties" in schema
        for name, inner, is_sure in schemas.properties_of(schema).values():
            self._add(name, inner, inner[schemas.EVIDENCE].at or self._at, is_sure=is_sure)

    def _partial(self, called: Declared) -> None:
        vm, options = self._vm, called.call.options
        first = next(iter(called.call.positional), options.get("partial", NONE))
        name, value = text_of(first), options.get("collection")
        row = subject_of(vm, first) if name is None else None
        if isinstance(row, Row):
            rules = inflections_of(self._session)
            own = rules.underscore(row.cls.name)
            name, value = f"{rules.pluralize(own)}/{own.rpartition('/')[2]}", None if row is first else first
        if value:
            item = self.build(partial(self._include, name, options, sample_of(vm, value)))
            self._node.others.append(schemas.array_of(item))
        else:
            self._spaciously(partial(self._include, name, options, row if isinstance(row, Row) else None))

    def _include(self, name: str | None, options: Options, value: Value | None) -> None:
        found = templates_of(self._controller, name, is_partial=True) if name else []
        path = next((one.path for one in found if one.is_jbuilder), None)
        if name is None or path is None:
            self._node.is_open = True
            return
        given = options | options_of(options.get("locals"))
        if value:
            given[text_of(options.get("as")) or name.rpartition("/")[2].partition(".")[0]] = value
        self.run(path, given)

    def _usual_style(self) -> str | None:
        memory = self._session.memory
        for path in memory.matching(_KEY_FORMAT):
            if found := _KEY_FORMAT.search(memory.text(path) or b""):
                return "lower" if found[2] else "upper" if found[1] == b"camelize" else "dash"
        return None
