"""Spell a program in a few lines, in no stack's terms."""

import json
from dataclasses import fields

from unwind_play import programs as p
from unwind_play.conventions.programs import NoConventionError, program_for
from unwind_play.design.building import design_of


def fills_of(spec):
    """Return each route's and operation's program as text, or `refused: ` and the reason."""
    design = design_of(spec)
    named = {f"{one.method} {one.path}": one for one in design.routes}
    named |= {one.name.snake: one for one in design.operations}
    return {name: _fill(one.gap, design) for name, one in named.items()}


def _fill(gap, design):
    try:
        program = program_for(gap, design)
    except NoConventionError as error:
        return f"refused: {error}"
    return "\n".join(["atomic"] * program.is_atomic + [spell(one) for one in program.statements])


def spell(part):
    match part:
        case p.Constant(value):
            return json.dumps(value)
        case p.Input(location, one):
            return f"{location}.{one.key}"
        case p.Local(name):
            return name.snake
        case p.Cell(row, column):
            return f"{spell(row)}.{column.field}"
        case p.Caller(key):
            return f"caller.{key}"
        case p.Convert(value, is_to_wire=True) | p.Conform(value):
            return spell(value)
        case p.Convert(value, kind):
            return f"{kind}({spell(value)})"
        case p.Binary(operator, left, right):
            return f"({spell(left)} {operator} {spell(right)})"
        case p.Builtin(name, given):
            return f"{name}({spell(given)})"
        case p.Invoke(_, operation, given):
            return f"{operation.name.snake}({spell(given)})"
        case p.Record(entries):
            own = (
                key if getattr(one, "column", None) and one.column.field == key else None
                for key, one in entries
            )
            return (
                "{"
                + ", ".join(
                    short or f"{key}: {spell(one)}" for short, (key, one) in zip(own, entries, strict=True)
                )
                + "}"
            )
        case p.Each(rows, _, value):
            return f"[{spell(value)} of {spell(rows)}]"
        case p.Match(column, value, is_optional):
            return f"{column.field} {'?' * is_optional}== {spell(value)}"
        case p.Assignment(column, value, if_sent):
            return f"{column.field} {'?' * bool(if_sent)}= {spell(value)}"
        case p.Order(column, is_descending):
            return "-" * is_descending + column.field
        case p.If(test, then):
            return f"if {spell(test)}: {'; '.join(map(spell, then))}"
        case p.Fail(status):
            return f"Fail({status})"
        case tuple():
            return ", ".join(map(spell, part))
        case int():
            return str(part)
    own = {one.name: getattr(part, one.name) for one in fields(part)}
    result, _ = own.pop("result", None), own.pop("table", None)
    given = (f"{name}: " * (name in ("limit", "offset")) + spell(one) for name, one in own.items() if one)
    return f"{spell(result) + ' = ' if result else ''}{type(part).__name__}({', '.join(given)})"
