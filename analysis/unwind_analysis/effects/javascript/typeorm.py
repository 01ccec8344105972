"""TypeORM's repositories, managers and active records."""

from collections.abc import Iterator

from unwind_analysis import ir
from unwind_analysis.detail.chains import chain_of, flag_of, option_of, texts_of
from unwind_analysis.detail.session import Session
from unwind_analysis.effects.javascript.filters import spell_filter
from unwind_analysis.effects.javascript.forms import form_by_name
from unwind_analysis.effects.javascript.performing import perform_as
from unwind_analysis.effects.javascript.reading import (
    bare,
    entry,
    fields,
    known_text,
    option,
    options_of,
    receivers,
)
from unwind_analysis.effects.javascript.rows import Unsaved, build, saving, unsaved
from unwind_analysis.effects.values import path_of, typical
from unwind_analysis.evaluate.values import Class, Library, Obj, Seq, Value, text_of
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.orms.javascript.typeorm.members import PACKAGE, RELATIONS, members_of
from unwind_analysis.orms.javascript.typeorm.model import TypeOrm
from unwind_analysis.routing.recorder import flattened
from unwind_analysis.shapes.entities import Entity
from unwind_analysis.shapes.steps import Step

_BY_OPTIONS = ("find", "findOne", "findOneOrFail", "findAndCount", "count", "exist", "exists")
_BY_FILTER = ("findBy", "findOneBy", "findOneByOrFail", "findAndCountBy", "countBy", "existsBy")
_BY_KEY = ("findOneById", "findByIds")
_OTHER_READS = ("preload", "reload", "sum", "average", "minimum", "maximum", "findTrees", "findRoots")
_GIVES = {
    **dict.fromkeys(("find", "findBy"), "many"),
    **dict.fromkeys(("findOne", "findOneBy", "findOneById"), "one"),
    **dict.fromkeys(("findOneOrFail", "findOneByOrFail"), "required"),
    **dict.fromkeys(("count", "countBy"), "count"),
    **dict.fromkeys(("sum", "average", "minimum", "maximum"), "other"),
}
_WRITES = {
    **dict.fromkeys(("update", "increment", "decrement", "softDelete", "restore"), "update"),
    **dict.fromkeys(("softRemove", "recover"), "update"),
    **dict.fromkeys(("delete", "remove", "clear"), "delete"),
    "insert": "create",
    "upsert": "upsert",
    "save": "save",
}
SOFT_DELETES = {"softDelete": "now()", "softRemove": "now()", "restore": "null", "recover": "null"}


def entity_among(session: Session, values: list[Value]) -> ir.Site | str | None:
    """Find the entity that these are, or are the rows or the repository of."""
    items = (one for value in values for _, one in flattened(value))
    listed = [one for item in items for one in options_of(typical(item))]
    if cls := session.model(TypeOrm).entity_in([*listed]):
        return cls.node.at
    links = (link for one in listed for link in chain_of(one).links if link.name.endswith("Repository"))
    for given in (link.arguments.at(0) for link in links if link.arguments):
        options = chain_of(given).call("EntitySchema")
        if name := text_of(option_of(session.vm, options.get(0), "name") if options else given):
            return name
    return None


class TypeOrmEffects(Effect):
    name = "typeorm-effects"
    title = "TypeORM"
    covers = "Repositories, managers and active records; the join tables and cascades of a `save`"
    omits = "Listeners, subscribers and lazy relations"
    calls = frozenset(
        {*_BY_OPTIONS, *_BY_FILTER, *_BY_KEY, *_OTHER_READS, *_WRITES, "create", "merge", "paginate"}
    )

    def perform(self, call: Call) -> Value | None:
        path = path_of(call)
        if call.name == "paginate" and path.startswith("nestjs-"):
            return perform_as(
                call, Step("read", entity=entity_among(self.session, call.arguments.positional))
            )
        if call.name == "paginate" or not self._is_store(path):
            return None
        first = call.arguments.at(0)
        is_named = isinstance(first, Class) or (isinstance(first, Library) and "EntitySchema" in first.path)
        is_named |= "anager" in path.rpartition("Repository")[2] and known_text(first) is not None
        entity = entity_among(self.session, [first] if is_named else receivers(call))
        entity = entity or (known_text(first) if is_named else entity_among(self.session, [first]))
        start = int(is_named)
        if call.name == "create":
            return build(call, entity, start)
        if call.name == "merge":
            unsaved(call.tracer, call.arguments.at(start)).take(call, start + 1)
            return call.arguments.at(start)
        if call.name == "save":
            return self._save(call, entity, start)
        step = Step("write" if call.name in _WRITES else "read", entity=entity, action=_WRITES.get(call.name))
        step.expression, step.values = self._filter(call, start), self._values(call, start)
        step.query = form_by_name(call, _GIVES, call.written(start) if call.name in _BY_OPTIONS else None)
        result = perform_as(call, step)
        if call.name == "preload":
            unsaved(call.tracer, result).take(call, start)
        return result

    def _is_store(self, path: str) -> bool:
        """What a query gives has the library's path too, and a list's `find` is no query."""
        holder = path.rpartition(".")[0].removesuffix("()")
        stores = ("Repository", "anager", "BaseEntity", "extend")
        return path.startswith(PACKAGE) and holder.endswith(stores)

    def _filter(self, call: Call, start: int) -> str | None:
        written, given = bare(call.written(start)), call.arguments.at(start)
        if written is None or call.name in (*_OTHER_READS, "insert", "upsert", "clear"):
            return None
        if call.name in ("remove", "softRemove", "recover"):
            written = ir.Member(written, "id") if not isinstance(given, Seq) else None
        elif call.name in _BY_OPTIONS and (entry(written, "where") or option_of(self.vm, given, "where")):
            return spell_filter(call, option(written, "where"))
        elif call.name in _BY_OPTIONS:
            return None
        elif isinstance(given, Obj) or call.name in _BY_FILTER:
            return spell_filter(call, written)
        sign = "in" if isinstance(given, Seq) or call.name == "findByIds" else "=="
        return call.tracer.spell(ir.Operator(sign, (ir.Name("id"), written))) if written else None

    def _values(self, call: Call, start: int) -> dict[str, str]:
        if call.name in SOFT_DELETES:
            return {"deletedAt": SOFT_DELETES[call.name]}
        if call.name in ("increment", "decrement") and (name := known_text(call.arguments.get(start + 1))):
            return {name: f"{name} {'+' if call.name == 'increment' else '-'} {call.spell(start + 2)}"}
        position = {"insert": start, "upsert": start, "update": start + 1}.get(call.name)
        return {} if position is None else fields(call, call.written(position))

    def _save(self, call: Call, place: ir.Site | str | None, start: int) -> Value:
        """A row is inserted if it has no key, or else if none with its key is found."""
        is_active = "BaseEntity" in call.path and not isinstance(call.receiver, Class)
        given = call.receiver if is_active else call.arguments.get(start)
        row = next(iter(options_of(given)), call.callee)
        pending = unsaved(call.tracer, row)
        if isinstance(row, Obj) and not is_active:
            assigned = dict(pending.values)
            pending.take(call, start)
            pending.values = assigned if row.cls and assigned else pending.values | assigned
        place = place or pending.entity
        entities = self.session.entities(self.session.model(TypeOrm))
        entity = next((one for one in entities if place in (one.at, one.name)), None)
        keys = {one.name for one in entity.columns if one.is_primary} if entity else set()
        is_made = pending.is_new or isinstance(row, Obj)
        pending.is_new = is_made and bool(keys) and not (pending.is_open or keys & pending.names)
        related = list(self._related(call, entity, pending, row)) if entity else []
        step = saving(call.tracer, row, place)
        step.values = step.values or ({} if is_active else fields(call, call.written(start)))
        step.query = {"gives": "one"} if step.action == "create" else {}
        before, after = ([one for is_early, one in related if is_early == side] for side in (True, False))
        return perform_as(call, step, before, after)

    def _related(
        self, call: Call, entity: Entity, pending: Unsaved, row: Value
    ) -> Iterator[tuple[bool, Step]]:
        """Yield the writes for the relations that are set, and whether each comes before the row's own."""
        links = [one for one in entity.relationships if one.name in pending.names]
        sources = [*call.arguments.positional[:1], row, *receivers(call)]
        cls = self.session.model(TypeOrm).entity_in([*sources]) if links else None
        members = members_of(self.session, cls) if cls and cls.node.at == entity.at else []
        notes = {one.name: one.decorators.find(*RELATIONS) for one in members}
        for link in links:
            held = option_of(self.vm, row, link.name)
            if isinstance(held, Seq) and not held.items and pending.is_new:
                continue
            note = notes.get(link.name)
            cascade = option_of(self.vm, note.options, "cascade") if note else None
            if flag_of(cascade) or {"insert", "update"} & set(texts_of(cascade)):
                yield link.kind == "belongsTo", Step("write", entity=link.target, action="save")
            if link.through:
                yield False, Step("write", entity=link.through, action="create" if pending.is_new else "save")
