"""The states of a model's columns: `enum`, and the machines of AASM and state_machines."""

from collections.abc import Iterator
from typing import NamedTuple

from unwind_analysis.detail.chains import entries_of, texts_of
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Const, Obj, Seq, Value, text_of
from unwind_analysis.exchanges.ruby.macros import Declared, calls_in, macros_of
from unwind_analysis.languages.ruby.objects import Namespace
from unwind_analysis.shapes.entities import Lifecycle, Transition

_SETTINGS = ("prefix", "suffix", "scopes", "default", "validate", "instance_methods")


class Enum(NamedTuple):
    """`stored` has the value of each name. The methods of a name have `prefix` and `suffix` around it."""

    stored: dict[str, str | int]
    default: str | None = None
    prefix: str = ""
    suffix: str = ""

    def state_of(self, method: str) -> str | None:
        name = method.removeprefix(self.prefix).removesuffix(self.suffix)
        return name if name in self.stored and f"{self.prefix}{name}{self.suffix}" == method else None


def enums_of(vm: Machine, cls: Namespace) -> dict[str, Enum]:
    found = {}
    for macro in macros_of(vm, cls, "enum"):
        for name, values in _definitions(macro):
            if stored := _stored(vm, values):
                prefix, suffix = (_affix(macro, one, name) for one in ("prefix", "suffix"))
                default = macro.text("default") or macro.text("_default")
                found[name] = Enum(stored, default, prefix and f"{prefix}_", suffix and f"_{suffix}")
    return found


def lifecycles_of(vm: Machine, cls: Namespace) -> list[Lifecycle]:
    found = []
    for macro in macros_of(vm, cls, "aasm", "state_machine"):
        calls = calls_in(vm, macro.call.block)
        declared = [one for one in calls if one.name == "state"]
        transitions = [step for one in calls if one.name == "event" for step in _transitions(vm, one)]
        initial = macro.text("initial") or next((one.first for one in declared if one.has("initial")), None)
        mentioned = (state for one in transitions for state in (*one.sources, one.target))
        states = [*filter(None, [initial]), *(name for one in declared for name in one.words), *mentioned]
        column = macro.text("column") or macro.first or ("aasm_state" if macro.name == "aasm" else "state")
        if states:
            found.append(Lifecycle(column, tuple(dict.fromkeys(states)), initial, tuple(transitions)))
    return found


def _definitions(macro: Declared) -> Iterator[tuple[str, Value]]:
    options = macro.call.options
    if macro.first is None:
        yield from ((name, values) for name, values in options.items() if not name.startswith("_"))
    elif macro.call.positional[1:]:
        yield macro.first, macro.call.positional[1]
    else:
        values = Obj(is_map=True)
        values.slots.update((name, one) for name, one in options.items() if name not in _SETTINGS)
        yield macro.first, values


def _stored(vm: Machine, values: Value) -> dict[str, str | int]:
    if isinstance(values, Seq):
        names = texts_of(values)
        return {name: n for n, name in enumerate(names)} if len(names) == len(values.items) else {}
    entries = entries_of(vm, values) if isinstance(values, Obj) and not values.is_open else []
    stored = {
        one.name: one.value.value
        for one in entries
        if isinstance(one.value, Const) and isinstance(one.value.value, str | int)
    }
    return stored if len(stored) == len(entries) else {}


def _affix(macro: Declared, option: str, column: str) -> str:
    spellings = (option, f"_{option}")
    return (macro.text(option) or macro.text(spellings[1]) or column) if macro.has(*spellings) else ""


def _transitions(vm: Machine, event: Declared) -> Iterator[Transition]:
    for step in calls_in(vm, event.call.block):
        options = step.call.options
        if step.name not in ("transitions", "transition"):
            continue
        if "to" in options:
            for target in texts_of(options["to"]):
                yield Transition(tuple(texts_of(options.get("from"))), target, event.first, step.at)
            continue
        pairs = [(Const(name), one) for name, one in options.items() if name not in ("if", "unless")]
        for sources, to in [*pairs, *filter(None, [step.call.arrow])]:
            if named := text_of(to):
                yield Transition(tuple(texts_of(sources)), named, event.first, step.at)
