"""Walk two schemas side by side. Each pair of objects is compared once, however many endpoints use it."""

from collections.abc import Hashable, Iterator

from unwind_analysis.drift.fields import constraints, values
from unwind_analysis.drift.fields.context import Context, Pair
from unwind_analysis.drift.fields.ledger import Scope
from unwind_analysis.drift.fields.objects import Objects
from unwind_analysis.drift.fields.shape import Shape
from unwind_analysis.drift.fields.unions import matched_options
from unwind_analysis.shapes.evidence import Evidence


class Walker:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._scopes: dict[Hashable, Scope] = {}

    def drain(self) -> None:
        """Compare the pending pairs, and all that they hold."""
        context = self._context
        while context.pending:
            pair = context.pending.pop()
            if pair.stated.is_opaque or not values.compare_types(context, pair):
                continue
            values.compare_nullability(context, pair)
            constraints.compare_enums(context, pair)
            constraints.compare_bounds(context, pair)
            if inner := self._enter(pair):
                self._compare_contents(inner)

    def _enter(self, pair: Pair) -> Pair | None:
        """Return the pair in a scope of its own, or None if it holds nothing or has been seen."""
        stated, actual = _contents(pair.stated), _contents(pair.actual)
        if not (stated and actual):
            return None
        use, name = pair.use, self._context.stated.name(pair.stated)
        key = (stated, actual, use._replace(outer=Evidence(use.outer.kind, "")))
        is_new = key not in self._scopes
        scope = self._scopes.setdefault(key, Scope())
        scope.parents.append(pair.scope)
        if name and pair.actual.references and (writing := self._context.writing):
            target = self._context.stated.target(pair.stated.references[0])
            writing.learn(pair.actual.references[0]["$ref"], self._context.stated.place(target or {}))
        return pair._replace(scope=scope, subject=name or pair.subject) if is_new else None

    def _compare_contents(self, pair: Pair) -> None:
        context = self._context
        for keyword, suffix in (("items", "[]"), ("additionalProperties", ".*")):
            stated, actual = pair.stated.value(keyword), pair.actual.value(keyword)
            if isinstance(stated, dict) and isinstance(actual, dict):
                inner = pair._replace(
                    stated=context.stated.shape(stated), actual=context.actual(actual), is_body=False
                )
                context.pending.append(inner._replace(subject=pair.subject + suffix))
        if pair.stated.options or pair.actual.options:
            for stated, actual in matched_options(pair.stated, pair.actual):
                options = pair._replace(stated=stated, actual=actual)
                constraints.compare_bounds(context, options)
                if entered := self._enter(options):
                    self._compare_contents(entered)
        elif pair.stated.properties is not None and pair.actual.properties:
            Objects(context, pair).compare()


def _contents(shape: Shape) -> tuple[int, ...]:
    """Identify a shape by the parts that say what it holds."""
    return tuple(_holding_parts(shape))


def _holding_parts(shape: Shape) -> Iterator[int]:
    for part in shape.parts:
        is_union = bool(shape.options) and ("anyOf" in part or "oneOf" in part)
        is_map = isinstance(part.get("additionalProperties"), dict)
        if (
            is_union
            or is_map
            or "properties" in part
            or "items" in part
            or isinstance(part.get("required"), list)
        ):
            yield id(part)
