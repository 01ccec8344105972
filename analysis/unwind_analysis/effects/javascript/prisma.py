"""Prisma's queries, with the writes that are nested in them."""

import re
from collections.abc import Iterator

from unwind_analysis import ir
from unwind_analysis.detail.chains import entries_of, option_of
from unwind_analysis.effects.javascript.filters import spell_filter
from unwind_analysis.effects.javascript.forms import form_by_name
from unwind_analysis.effects.javascript.performing import perform_as
from unwind_analysis.effects.javascript.reading import entry, fields, library_of, option, options_of
from unwind_analysis.effects.values import typical
from unwind_analysis.evaluate.values import Const, Library, Obj, Unknown, Value, is_none
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.limits import MAX_SHAPE_DEPTH
from unwind_analysis.orms.javascript.prisma.client import QUERIES, Prisma
from unwind_analysis.orms.javascript.prisma.models import DataModel
from unwind_analysis.orms.javascript.prisma.parsing import Block
from unwind_analysis.routing.recorder import flattened
from unwind_analysis.shapes.entities import Entity, Relationship
from unwind_analysis.shapes.steps import Step

_ACTIONS = ("create", "update", "upsert", "delete")
_GIVES = {
    **dict.fromkeys(("findUnique", "findFirst", "create"), "one"),
    **dict.fromkeys(("findUniqueOrThrow", "findFirstOrThrow", "update", "delete"), "required"),
    **dict.fromkeys(("aggregate", "groupBy"), "other"),
    "findMany": "many",
    "count": "count",
}
_NESTED = {
    **{f"{one}{many}": one for one in _ACTIONS for many in ("", "Many")},
    "connectOrCreate": "upsert",
}
# What each nested write does to a join table.
_LINKS = {
    **dict.fromkeys(("connect", "connectOrCreate", "create", "createMany"), ("create",)),
    "disconnect": ("delete",),
    "set": ("delete", "create"),
}
_DELEGATE = re.compile(r"[pP]risma.*\.([a-z]\w*)\.\w+$")
_ARITHMETIC = {"increment": "+", "decrement": "-", "multiply": "*", "divide": "/"}


class PrismaEffects(Effect):
    name = "prisma-effects"
    title = "Prisma"
    covers = "Every query of a model, `include`, and nested writes with their join tables"
    omits = "Client extensions, middleware, and the deletes that the database cascades"
    calls = QUERIES

    def perform(self, call: Call) -> Value | None:
        options, written = call.arguments.at(0), call.written(0)
        found = self._queried(call)
        name = found[1].name if found else self._name_without_schema(call)
        if name is None:
            return None
        entity = next((one for one in self._entities() if found and one.at == found[1].at), None)
        action = next((one for one in _ACTIONS if call.name.startswith(one)), None)
        main = Step("write" if action else "read", entity=entity.at if entity else name, action=action)
        has_filter = action != "create" and (entry(written, "where") or option_of(self.vm, options, "where"))
        main.expression = spell_filter(call, option(written, "where")) if has_filter else None
        main.query = form_by_name(call, _GIVES, written)
        keys = {"upsert": ("update", "create"), "delete": (), None: ()}.get(action, ("data",))
        if entity is None:
            main.values = {
                name: text for key in keys for name, text in fields(call, option(written, key)).items()
            }
            return perform_as(call, main)
        given = [one for key in keys if (one := option_of(self.vm, options, key))]
        nested = [one for data in given for one in self._nested(entity, data, 0)]
        for key in keys:
            main.values |= self._values(call, entity, option(written, key))
        if action == "update" and nested and not any(self._sets_a_column(entity, one) for one in given):
            main.kind, main.action = "read", None
        steps = {(step.entity, step.action): (is_early, step) for is_early, step in nested}.values()
        included = (Step("read", entity=one) for one in dict.fromkeys(self._included(entity, options, 0)))
        before, after = ([step for is_early, step in steps if is_early == side] for side in (True, False))
        return perform_as(call, main, before, [*after, *included])

    def _queried(self, call: Call) -> tuple[DataModel, Block] | None:
        """A client of which only a type is known does not tell its model, so the code's spelling does."""
        options, names = call.arguments.at(0), (ir.label(call.node.callee) or "").split(".")
        callees = [one for one in options_of(call.callee) if isinstance(one, Library | Unknown)]
        found = next(filter(None, (self._model.queried(one, options) for one in callees)), None)
        is_untold = (
            callees and names[2:] and names[-3] != "this" and not library_of(self.session, call.callee)
        )
        if found or not (is_untold and entry(call.written(0), "data", "where")):
            return found
        return self._model.model_of(names[-2], callees[0], call.name, options)

    def _name_without_schema(self, call: Call) -> str | None:
        """The schema may be in another repository, and the client may be generated where no file is kept."""
        label = "" if call.is_own or self._entities() else ir.label(call.node.callee) or ""
        found = _DELEGATE.search(call.path) or _DELEGATE.search(label)
        return found[1][0].upper() + found[1][1:] if found else None

    @property
    def _model(self) -> Prisma:
        return self.session.model(Prisma)

    def _entities(self) -> tuple[Entity, ...]:
        return self.session.entities(self._model)

    def _values(self, call: Call, entity: Entity, data: ir.Node | None) -> dict[str, str]:
        values, elsewhere = fields(call, data), self._held_elsewhere(entity)
        for name in values:
            for word, sign in _ARITHMETIC.items():
                if amount := entry(entry(data, name), word):
                    values[name] = call.tracer.spell(ir.Operator(sign, (ir.Name(name), amount)))
            if key := entry(entry(entry(data, name), "connect"), "id"):
                values[name] = call.tracer.spell(key)
        return {name: text for name, text in values.items() if name not in elsewhere}

    def _held_elsewhere(self, entity: Entity) -> set[str]:
        return {one.name for one in entity.relationships if one.kind != "belongsTo"}

    def _sets_a_column(self, entity: Entity, data: Value) -> bool:
        if not isinstance(data, Obj) or data.is_open:
            return True
        return bool({one.name for one in entries_of(self.vm, data)} - self._held_elsewhere(entity))

    def _objects(self, value: Value | None) -> list[Obj]:
        items = (one for _, one in flattened(value)) if value else ()
        samples = map(typical, items)
        return [one for sample in samples for one in options_of(sample) if isinstance(one, Obj)]

    def _related(self, entity: Entity, holder: Value | None) -> Iterator[tuple[Relationship, Entity, Value]]:
        for one in self._objects(holder):
            for link in entity.relationships:
                held = self.vm.read(one, link.name)
                if held and not (isinstance(held, Const) and not held.value):
                    targets = (other for other in self._entities() if other.name == link.target)
                    yield from ((link, target, held) for target in list(targets)[:1])

    def _nested(self, entity: Entity, data: Value, depth: int) -> Iterator[tuple[bool, Step]]:
        """Yield each write, and whether it comes first, as a row that this one will point to does."""
        for link, target, held in self._related(entity, data) if depth < MAX_SHAPE_DEPTH else ():
            for word, given, _, _ in (
                one for held in self._objects(held) for one in entries_of(self.vm, held)
            ):
                is_early = link.kind == "belongsTo"
                if is_none(given):
                    continue
                if word in _NESTED:
                    yield is_early, Step("write", entity=target.at, action=_NESTED[word])
                    parts = (
                        self.vm.read(one, key) for one in self._objects(given) for key in ("data", "create")
                    )
                    for part in (given, *filter(None, parts)):
                        yield from ((is_early, one) for _, one in self._nested(target, part, depth + 1))
                elif word in _LINKS and not is_early and not link.through:
                    yield False, Step("write", entity=target.at, action="update")
                for action in _LINKS.get(word, ()) if link.through else ():
                    yield False, Step("write", entity=link.through, action=action)

    def _included(self, entity: Entity, options: Value, depth: int) -> Iterator[ir.Site]:
        for key in ("include", "select") if depth < MAX_SHAPE_DEPTH else ():
            for _, target, held in self._related(entity, option_of(self.vm, options, key)):
                yield target.at
                yield from self._included(target, held, depth + 1)
