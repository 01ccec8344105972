"""A field's `choices`: pairs, groups of pairs, a dictionary, or a `TextChoices` class."""

from typing import NamedTuple

from unwind_analysis.detail.chains import arguments_of, receiver_of
from unwind_analysis.evaluate import classes, members
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Class, Const, EnumMember, Library, Obj, Seq, Value
from unwind_analysis.orms.python.django.declarations import last_name, library_paths

_BASES = ("TextChoices", "IntegerChoices", "Choices")
_MOST_GROUPS = 2


class Choices(NamedTuple):
    """The stored values, and what the code calls each if it has names for them."""

    states: tuple[str | int, ...] = ()
    names: tuple[str, ...] = ()


def choices_of(vm: Machine, listed: Value | None) -> Choices:
    """Return none unless all are known."""
    keys = _keys(vm, listed, _MOST_GROUPS) if listed else []
    states = [one.value for one in keys if isinstance(one, Const) and isinstance(one.value, str | int)]
    if len(states) != sum(not (isinstance(one, Const) and one.value is None) for one in keys):
        return Choices()
    names = tuple(one.name for one in keys if isinstance(one, EnumMember))
    is_distinct = len(set(states)) == len(states)
    return Choices(tuple(dict.fromkeys(states)), names if is_distinct and len(names) == len(states) else ())


def is_choices(vm: Machine, cls: Class) -> bool:
    return any(path.startswith("django.") and last_name(path) in _BASES for path in library_paths(vm, cls))


def choice_member(declared: Value, name: str) -> Value | None:
    """A member is declared as its value, with or without a label."""
    value = declared.items[0] if isinstance(declared, Seq) and declared.items else declared
    is_member = isinstance(value, Const) and not name.startswith("_")
    return (
        EnumMember(value.value, value.sources, None, name) if is_member and isinstance(value, Const) else None
    )


def _keys(vm: Machine, listed: Value, depth: int) -> list[Value]:
    owner, name = receiver_of(listed)
    cls = owner if name in ("choices", "values") else listed
    if isinstance(cls, Class) and is_choices(vm, cls):
        classes.prepare(vm, cls)
        found = (
            vm.member(cls, name)
            for name in list(cls.slots)
            if str(name)[0].isalpha() and isinstance(name, str)
        )
        return [one for one in found if isinstance(one, Const | Library)]
    if (
        isinstance(listed, Library)
        and listed.path.startswith("model_utils.")
        and (given := arguments_of(listed))
    ):
        return [one.items[0] if isinstance(one, Seq) and one.items else one for one in given.positional]
    keys: list[Value] = []
    is_map = isinstance(listed, Obj) and listed.is_map
    for pair in members.entries(vm, listed) if is_map else vm.items(listed):
        key, label = pair.items[:2] if isinstance(pair, Seq) and len(pair.items) > 1 else (pair, None)
        is_group = isinstance(label, Seq) or (isinstance(label, Obj) and label.is_map)
        keys += _keys(vm, label, depth - 1) if label and is_group and depth else [key]
    return keys
