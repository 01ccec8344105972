"""Restate Python's idioms, and those of its ORMs' filters, as any stack would."""

from functools import partial, reduce

from unwind_analysis import ir
from unwind_analysis.effects.conditions import negation
from unwind_analysis.flows.effect import Effect

_NOWHERE = ir.Site("", (), 0)
_FUNCTIONS = {"lower": "lower", "upper": "upper", "strip": "trim", "startswith": "starts_with"}
_FUNCTIONS |= {"endswith": "ends_with", "like": "like", "ilike": "ilike", "between": "between"}
_TESTS = {
    "in_": "in",
    "is_": "==",
    "notin_": "not in",
    "not_in": "not in",
    "isnot": "not ==",
    "is_not": "not ==",
}
_CLOCKS = ("datetime.now", "datetime.utcnow", "timezone.now", "func.now")
_LOOKUPS = {"exact": "==", "gt": ">", "gte": ">=", "lt": "<", "lte": "<=", "in": "in"}
_TEXT_LOOKUPS = {"contains", "icontains", "iexact", "startswith", "istartswith", "endswith", "iendswith"}
_TEXT_LOOKUPS |= {"range", "regex", "iregex", "search"}


class Idioms(Effect):
    name = "python-idioms"
    title = "Python's expressions"
    covers = (
        "Comprehensions, `Decimal`, the clock, common methods of strings, and the filters of Django and "
        "SQLAlchemy"
    )
    omits = "Lambdas, chained comparisons and comprehensions of several loops, which show as `?`"

    def neutral(self, node: ir.Node) -> ir.Node | None:
        match node:
            case ir.Name("self"):
                return ir.Name(ir.THIS)
            case ir.Operator("enter", (value,)):
                return value
            case ir.Operator("+=", operands):
                return ir.Operator("+", operands)
            case ir.Operator("&" | "|" as sign, (left, right)) if self._is_test(left) or self._is_test(right):
                return ir.Logical("and" if sign == "&" else "or", left, right, _NOWHERE)
            case ir.Operator("~", (_, operand)):
                return negation(operand)
            case ir.Collect((ir.Each(target, source, (inner,)),)):
                return _comprehension(target, source, inner)
            case ir.Call():
                return _call(node)
        return None

    def _is_test(self, node: ir.Node) -> bool:
        restated = self.neutral(node) or node
        is_comparison = isinstance(restated, ir.Operator) and restated.operator in ("not", *_LOOKUPS.values())
        return is_comparison or isinstance(restated, ir.Logical) or ir.label(node) == "Q(…)"


def lookup(argument: ir.Node, model: str | None = None) -> ir.Node:
    """Restate an argument of Django's `filter`, such as `total__gt=100`."""
    match argument:
        case ir.Call(arguments=(_, *_) as given) if ir.called_name(argument) == "Q":
            return _joined("and", tuple(lookup(one, model) for one in given))
        case ir.Operator("&" | "|" as sign, operands):
            return _joined("and" if sign == "&" else "or", tuple(lookup(one, model) for one in operands))
        case ir.Operator("~", (_, operand)):
            return negation(lookup(operand, model))
    if not isinstance(argument, ir.Pair) or argument.key is None:
        return argument
    *names, last = str(ir.keyword(argument)).split("__")
    if not names or last not in (*_LOOKUPS, *_TEXT_LOOKUPS, "isnull"):
        names, last = [*names, last], "exact"
    names = [model, *names] if model else names
    start: ir.Node = ir.Name(names[0])
    subject, value = reduce(ir.Member, names[1:], start), argument.value
    if last != "isnull":
        return ir.Operator(_LOOKUPS.get(last, last), (subject, value))
    is_null = ir.Operator("==", (subject, ir.Literal(None)))
    if isinstance(value, ir.Literal):
        return is_null if value.value else negation(is_null)
    return ir.Operator("==", (is_null, value))


def _call(node: ir.Call) -> ir.Node | None:
    name, given, label = ir.called_name(node) or "", node.arguments, ir.label(node.callee) or ""
    if label.endswith(_CLOCKS):
        return ir.Operator("now", ())
    match name, given:
        case "uuid4", ():
            return ir.Operator("uuid", ())
        case "Decimal", (ir.Literal(str() as text),) if text.replace(".", "", 1).isdecimal():
            return ir.Literal(float(text) if "." in text else int(text))
        case "F", (ir.Literal(str() as field),):
            return ir.Name(field)
        case "Q", (_, *_):
            return lookup(node)
        case "and_" | "or_", (_, *_):
            return _joined(name[:-1], given)
        case "not_", (operand,):
            return negation(operand)
    if not isinstance(node.callee, ir.Member):
        return None
    if name in _TESTS and len(given) == 1:
        test = ir.Operator(_TESTS[name].removeprefix("not "), (node.callee.owner, *given))
        return negation(test) if _TESTS[name].startswith("not ") else test
    is_sql = label.endswith(f"func.{name}")
    return ir.Operator(_FUNCTIONS[name], (node.callee.owner, *given)[is_sql:]) if name in _FUNCTIONS else None


def _comprehension(target: ir.Node, source: ir.Node, inner: ir.Node) -> ir.Node | None:
    """Give `map(filter(orders, order: order.paid), order: order.total)`."""
    parts = [one.target for one in target.parts] if isinstance(target, ir.Unpack) else [target]
    names = ", ".join(ir.label(one) or "?" for one in parts)
    given = partial(ir.Pair, ir.Literal(f"[{names}]" if len(parts) > 1 else names))
    while isinstance(inner, ir.If) and len(inner.then) == 1:
        source, inner = ir.Operator("filter", (source, given(inner.test))), inner.then[0]
    if not isinstance(inner, ir.Yield):
        return None
    return source if ir.label(inner.value) == names else ir.Operator("map", (source, given(inner.value)))


def _joined(word: str, tests: ir.Block) -> ir.Node:
    return reduce(lambda left, right: ir.Logical(word, left, right, _NOWHERE), tests)
