"""One detail machine with its models, and the questions that they can ask of each other."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from unwind_analysis import ir
from unwind_analysis.boot import Boot
from unwind_analysis.detail.carry import Carrier
from unwind_analysis.detail.chains import number_of
from unwind_analysis.detail.machine import DetailMachine
from unwind_analysis.detail.memory import Memory
from unwind_analysis.detail.model import Direction, Model, models_of
from unwind_analysis.detail.shaping import shape_of
from unwind_analysis.detail.symbols import Reply, Typed, unknown
from unwind_analysis.detail.types import Types
from unwind_analysis.evaluate import members
from unwind_analysis.evaluate.budget import Budget, OverrunError, ThrownError
from unwind_analysis.evaluate.values import Choice, Lazy, Library, Obj, Unknown, Value
from unwind_analysis.languages import Language
from unwind_analysis.limits import MAX_DEFINITION_DEPTH, MAX_SCHEMA_DEPTH
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.entities import Entity
from unwind_analysis.shapes.schemas import Definition, Schema

Result = TypeVar("Result")

_QUESTIONS = (
    "construct",
    "injected",
    "attribute",
    "middleware",
    "call",
    "member",
    "describe",
    "shape",
    "unwrap",
    "element",
    "field_type",
    "error",
)
_STATUS_FIELDS = ("status", "statusCode", "status_code", "httpStatus", "http_status", "httpCode", "code")


class _RequestBudget(Budget):
    """Each request has limits of its own, and their sum has none."""

    def poll(self) -> None:
        self.check_cancelled()


class Session:
    def __init__(
        self,
        language: Language,
        boot: Boot,
        memory: Memory,
        is_cancelled: Callable[[], bool],
        machine: type[DetailMachine] = DetailMachine,
    ) -> None:
        self.language = language
        self.boot = boot
        self.memory = memory
        self.routing_sites = boot.visited
        self.vm = machine(self, language.semantics(memory), memory, _RequestBudget(is_cancelled))
        self.carry = Carrier(self.vm, boot.origins)
        self.types = Types(self)
        self.models = [model(self) for model in models_of(language.name, machine.roles)]
        self.vm.language.start(self.vm)
        self._answerers = {
            name: [one for one in self.models if getattr(type(one), name) is not getattr(Model, name)]
            for name in _QUESTIONS
        }
        self._askers = {name: [getattr(one, name) for one in own] for name, own in self._answerers.items()}
        self._concerned: dict[tuple[str, str | None], list[Callable[..., Any]]] = {}
        self._once: dict[Hashable, Lazy] = {}
        self._describing = 0
        self._defining = 0

    def model(self, kind: type[Result]) -> Result:
        return next(one for one in self.models if isinstance(one, kind))

    def ask(self, question: str, *given: Any) -> Any:
        """Return the first answer that a model has."""
        for ask in self._askers[question]:
            if (answer := ask(*given)) is not None:
                return answer
        return None

    def ask_about(self, question: str, value: Library | Unknown, *more: Any, lead: Any = None) -> Any:
        """Ask the models of the library that a value is from."""
        path = value.path if isinstance(value, Library) else None
        given = (value, *more) if lead is None else (lead, value, *more)
        if (askers := self._concerned.get((question, path))) is None:
            askers = self._concerned[question, path] = [
                getattr(model, question)
                for model in self._answerers[question]
                if not model.packages or (path is not None and path.startswith(model.packages))
            ]
        for ask in askers:
            if answer := ask(*given):
                return answer
        return None

    def describe(self, value: Value, direction: Direction) -> Schema | None:
        """Return the schema that a validator, a serializer or a type stands for, or None if it is none."""
        if isinstance(value, Choice):
            options = [self.describe(one, direction) for _, one in value.options]
            return schemas.union_of(one or {} for one in options) if any(options) else None
        if self._describing >= MAX_SCHEMA_DEPTH:
            return {}
        self._describing += 1
        try:
            self.vm.budget.step()
            schema: Schema | None = self.ask("describe", value, direction)
            return schema
        finally:
            self._describing -= 1

    def shape(self, value: Value, at: ir.Site | None = None) -> Schema:
        """Return the shape that a value has once it is sent."""
        with self.vm.budget.for_wiring():
            return shape_of(self, value, at)

    def typed(self, declared: Value) -> Typed:
        """Return a value of a type."""
        return Typed(self, lambda: declared)

    def define(self, name: str, at: ir.Site, build: Callable[[], Schema], variant: Hashable = None) -> Schema:
        """Return a reference to a named schema, which is built once and may refer to itself.

        `variant` tells apart the schemas of one declaration: by direction, or by a generic's arguments.
        """
        if self._defining >= MAX_DEFINITION_DEPTH:
            return {}
        if self.memory.has(key := ("schema", name, at, variant)):
            return {"$ref": self.memory.recall(key)}
        plain_name = re.sub(r"[^\w.-]+", "_", name, flags=re.ASCII).strip("_") or "Schema"
        definition = Definition(plain_name, at, is_input=_names_input(variant))

        def fill() -> Definition:
            # Counting from here keeps the result the same whichever endpoint asks first.
            outer, self._describing = self._describing, 0
            self._defining += 1
            try:
                definition.schema = build()
            finally:
                self._defining -= 1
                self._describing = outer
            return definition

        return {"$ref": self.memo(key, fill, definition)}

    def memo(self, key: Hashable, compute: Callable[[], Result], meanwhile: Result) -> Result:
        """Keep a result until code that it read changes. Neither it nor its key may hold a value of the heap.

        `meanwhile` is the answer while it is being computed, and if it cannot be.
        """

        def apart() -> Result:
            with self.vm.detached(), self.vm.budget.for_wiring():
                try:
                    return compute()
                except (OverrunError, ThrownError):
                    return meanwhile
                except Exception as error:
                    self.vm.contain(error, ".")
                    return meanwhile

        return self.memory.memo(key, apart, meanwhile)

    def once(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Keep a value for as long as this machine lives."""
        if key not in self._once:
            self._once[key] = Lazy(compute)
        return self.vm.force(self._once[key]) or unknown()

    def error(self, thrown: Value) -> Reply | None:
        """Return the response for a thrown value: as a model knows it, or by the status that it carries."""
        if isinstance(thrown, Reply):
            return thrown
        if reply := self.ask("error", thrown):
            assert isinstance(reply, Reply)
            return reply
        if not isinstance(thrown, Obj):
            return None
        for name in _STATUS_FIELDS:
            status = members.find_member(self.vm, thrown, name) or self.vm.read(thrown, name)
            if 400 <= (number_of(status) or 0) < 600 or (isinstance(status, Library) and name != "code"):
                return Reply(status)
        return None

    def entities(self, model: Model) -> tuple[Entity, ...]:
        return self.memo(("entities", model.name), lambda: tuple(model.entities()), ())

    @staticmethod
    def is_more_telling(schema: Schema, other: Schema) -> bool:
        """Say whether a declared type has fields, or else says something where nothing was known."""
        inner = schemas.items_of(schema)
        is_vague = (schemas.types_of(schema) or {"object"}) & {"object", "array"}
        has_fields = schemas.properties_of(schema if inner is None else inner)
        return bool(has_fields) or (schemas.is_unknown(other) and (not is_vague or bool(inner)))


def _names_input(variant: Hashable) -> bool:
    return any(map(_names_input, variant)) if isinstance(variant, tuple) else variant == "input"
