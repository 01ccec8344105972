"""Read a `CheckConstraint`, whose condition is SQL or an expression over the class's columns."""

from collections.abc import Iterator, Mapping

from unwind_analysis import ir
from unwind_analysis.detail.chains import site_of
from unwind_analysis.evaluate.values import Value, text_of
from unwind_analysis.shapes.entities import Check
from unwind_analysis.shapes.rules import UnrestatableError
from unwind_analysis.typings.python.declarations import last_name, made_with

_SIGNS = {"==": "=", "&": "AND", "|": "OR", **{one: one for one in ("<", "<=", ">", ">=", "+", "-", "*")}}
_JOINERS = {"and_": " AND ", "or_": " OR "}


def checks_among(parts: list[Value], at: ir.Site, columns: Mapping[str, str]) -> Iterator[Check]:
    """`columns` has the name of each attribute's column."""
    for one in (one for one in parts if last_name(one) == "CheckConstraint"):
        given = made_with(one)
        condition = given.get(0, "sqltext")
        try:
            written = text_of(made_with(condition).get(0) if last_name(condition) == "text" else condition)
            sql = written or _spelled(given.written_at(0), columns)
        except UnrestatableError:
            sql = None
        yield Check(sql, site_of(one) or at, text_of(given.get(1, "name")))


def _spelled(node: ir.Node | None, columns: Mapping[str, str]) -> str:
    def part(one: ir.Node) -> str:
        text = _spelled(one, columns)
        return text if isinstance(one, ir.Name | ir.Literal) else f"({text})"

    match node:
        case ir.Name(name) if name in columns:
            return f'"{columns[name]}"'
        case ir.Literal(str() as text):
            return "'{}'".format(text.replace("'", "''"))
        case ir.Literal(int() | float() as number):
            return str(number)
        case ir.Operator("==", (left, ir.Literal(None))) | ir.Call(
            ir.Member(left, "is_"), (ir.Literal(None),)
        ):
            return f"{part(left)} IS NULL"
        case ir.Call(ir.Member(left, "is_not" | "isnot"), (ir.Literal(None),)):
            return f"{part(left)} IS NOT NULL"
        case ir.Call(ir.Member(left, "in_"), (ir.ListOf((_, *_) as items),)):
            return f"{part(left)} IN ({', '.join(map(part, items))})"
        case ir.Operator("not", (inner,)) | ir.Operator("~", (_, inner)):
            return f"NOT {part(inner)}"
        case ir.Operator(sign, (left, right)) if sign in _SIGNS:
            return f"{part(left)} {_SIGNS[sign]} {part(right)}"
        case ir.Call(_, parts) if parts and (joiner := _JOINERS.get(ir.called_name(node) or "")):
            return joiner.join(map(part, parts))
    raise UnrestatableError
