"""Keep track of what the code sets on a row, until it is saved."""

from dataclasses import dataclass, field

from unwind_analysis import ir
from unwind_analysis.detail.chains import entries_of
from unwind_analysis.detail.symbols import Shaped
from unwind_analysis.effects.javascript.reading import fields, known_text, options_of
from unwind_analysis.evaluate.values import Obj, Value, is_none
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.steps import Step


@dataclass(slots=True)
class Unsaved:
    """`names` are the fields that are known to be set. With `is_open`, there may be others."""

    values: dict[str, str] = field(default_factory=dict)
    names: set[str] = field(default_factory=set)
    is_open: bool = False
    is_new: bool = False
    entity: ir.Site | str | None = None

    def take(self, call: Call, position: int) -> "Unsaved":
        """Take the fields of an argument."""
        self.values |= fields(call, call.written(position))
        for given in options_of(call.arguments.get(position)):
            if isinstance(given, Obj):
                listed = entries_of(call.tracer.vm, given)
                self.names |= {one.name for one in listed if not is_none(one.value)}
                self.is_open |= given.is_open
            else:
                known = schemas.properties_of(given.schema) if isinstance(given, Shaped) else {}
                self.names |= known.keys()
                self.is_open |= not known
        return self

    def take_setting(self, call: Call) -> None:
        """Take what a row's `set` is given: a name and a value, or an object."""
        name = known_text(call.arguments.get(0))
        self.values |= {name: call.spell(1) or name} if name else fields(call, call.written(0))


def unsaved(tracer: Tracer, row: Value) -> Unsaved:
    rows: dict[Value, Unsaved] = tracer.state.setdefault(Rows.name, {})
    return rows.setdefault(row, Unsaved())


def build(call: Call, entity: ir.Site | str | None, position: int = 0) -> Value:
    """Make a call that gives a row which is not stored yet."""
    row = call.proceed()
    for one in options_of(row):
        made = unsaved(call.tracer, one).take(call, position)
        made.is_new, made.entity = True, entity
    return row


def saving(tracer: Tracer, row: Value, entity: ir.Site | str | None) -> Step:
    """Give the write that saves a row. Where it came from says whether it is new."""
    pending, origin = unsaved(tracer, row), tracer.step_behind(row)
    is_stored = origin is not None and origin.kind in ("read", "write")
    action = "create" if pending.is_new else "update" if is_stored else "save"
    tracer.state[Rows.name][row] = Unsaved(entity=pending.entity)
    return Step("write", entity=entity, action=action, values=pending.values)


class Rows(Effect):
    name = "javascript-rows"
    title = "Rows that are changed and saved"
    covers = "The fields that are set by assignment or by `Object.assign` before a `save`"
    omits = "Changes within a field, such as a `push`"
    calls = frozenset({"assign"})

    def assigned(self, tracer: Tracer, owner: Value, name: str, step: Step) -> None:
        for row in options_of(owner) if (step.result or "").endswith(f".{name}") else ():
            pending = unsaved(tracer, row)
            pending.names.add(name)
            pending.values[name] = step.expression or name

    def effect(self, call: Call) -> Step | None:
        for position in range(1, len(call.arguments.positional)) if call.path == "Object.assign" else ():
            for row in options_of(call.arguments.at(0)):
                unsaved(call.tracer, row).take(call, position)
        return None
