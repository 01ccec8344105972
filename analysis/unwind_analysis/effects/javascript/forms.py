"""Say what a query gives, and how it is sorted and paged, from its options."""

from collections.abc import Mapping

from unwind_analysis import ir
from unwind_analysis.effects.javascript.reading import bare
from unwind_analysis.flows.effect import Call
from unwind_analysis.flows.spelling import UNKNOWN

# Prisma's, TypeORM's, Sequelize's and Drizzle's words.
_PAGING = {"take": "limit", "limit": "limit", "skip": "offset", "offset": "offset"}
_ORDERS = ("orderBy", "order")
_CHOICES = ("select", "attributes", "columns")
_SAID_ELSEWHERE = ("where", "data", "create", "update")


def form_of(call: Call, gives: str, written: ir.Node | None) -> dict[str, str]:
    """Options that are made elsewhere may say anything, so nothing is said of their query."""
    options = bare(written) or ir.MapOf(())
    if not isinstance(options, ir.MapOf) or not all(map(ir.keyword, options.entries)):
        return {}
    form = {"gives": gives}
    for key, value in ((ir.keyword(one), bare(one.value)) for one in options.entries):
        if key in _PAGING:
            form[_PAGING[key]] = call.tracer.spell(value)
        elif key in _ORDERS:
            form["order"] = _order(value)
        elif key in _CHOICES and (names := _chosen(value)):
            form["columns"] = f"[{', '.join(names)}]"
        elif key not in _SAID_ELSEWHERE:
            form["gives"] = "other"
    return form


def form_by_name(call: Call, kinds: Mapping[str, str], written: ir.Node | None) -> dict[str, str]:
    return form_of(call, kinds[call.name], written) if call.name in kinds else {}


def _order(written: ir.Node | None) -> str:
    terms = []
    for item in written.items if isinstance(written, ir.ListOf) else [written]:
        match item:
            case ir.MapOf(entries):
                terms += [_term(ir.keyword(one), one.value) for one in entries]
            case ir.ListOf((ir.Literal(name), direction)):
                terms.append(_term(name, direction))
            case _:
                terms.append(UNKNOWN)
    return f"[{', '.join(terms)}]"


def _term(name: object, direction: ir.Node) -> str:
    word = str(found.value).lower() if isinstance(found := bare(direction), ir.Literal) else None
    return f"{word}({name})" if name and word in ("asc", "desc") else UNKNOWN


def _chosen(written: ir.Node | None) -> list[str]:
    """Return no names unless each is plainly a column's."""
    if isinstance(written, ir.ListOf):
        names = [one.value if isinstance(one, ir.Literal) else None for one in written.items]
    else:
        entries = written.entries if isinstance(written, ir.MapOf) else ()
        names = [ir.keyword(one) if one.value == ir.Literal(True) else None for one in entries]
    return list(map(str, names)) if all(names) else []
