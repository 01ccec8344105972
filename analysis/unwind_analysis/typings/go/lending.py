"""What code may do to a variable whose address it is given."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from unwind_analysis.detail.symbols import Missing, Shaped
from unwind_analysis.evaluate.values import Const, Many, Obj, Seq, Value, is_none
from unwind_analysis.shapes import schemas
from unwind_analysis.typings.go import carrying, kinds, values
from unwind_analysis.typings.go.values import Nil

if TYPE_CHECKING:
    from unwind_analysis.detail.session import Session

# The calls that may overwrite the fields of a struct, and not just add to them.
_FILLS = re.compile(r"Unmarshal|Decode|Parse|Load|Read|Scan|Bind|Copy|Find|First|Take|Last|Get|Select|One")


def lent(session: Session, value: Value) -> Value:
    """Whoever is given the address of a variable may set it to anything of its type."""
    is_empty_map = isinstance(value, Obj) and carrying.is_blank(value)
    if (is_empty_map or isinstance(value, Nil | Seq)) and (kind := values.type_of(session, value)):
        return values.instance(session, kind)
    if isinstance(value, Obj):
        value.is_open |= value.is_map
    elif isinstance(value, Seq):
        return Seq([*value.items, Many("it is read at run time")])
    elif is_none(value) and not isinstance(value, Missing):
        return values.instance(session, kinds.ANY)
    elif isinstance(value, Const) and not isinstance(value, Missing):
        return Shaped(schemas.type_of_scalar(value.value) if value.value is not None else {})
    return value


def leave(session: Session, name: str, passed: list[Value], *, is_own: bool) -> None:
    """Account for a call that may not have been followed."""
    vm = session.vm
    for value in passed:
        if isinstance(value, Obj) and value.cls:
            value.is_open = True
            for field in kinds.fields_of(vm, value.cls) if not is_own and _FILLS.search(name) else ():
                if isinstance(value.slots.get(field.name), Const):
                    vm.write(value, field.name, values.instance(session, field.type(vm), field.name))
