"""Turn the arguments of Python's field classes into keywords of JSON Schema."""

from collections.abc import Mapping

from unwind_analysis.detail.chains import number_of
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Const, Seq, Value, text_of
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.schemas import Schema
from unwind_analysis.typings.python.declarations import made_with


def numbers_of(keywords: Mapping[str, Value | None]) -> Schema:
    """Keep the keywords whose values are known numbers."""
    return {key: number for key, value in keywords.items() if (number := number_of(value)) is not None}


def choices_of(vm: Machine, listed: Value | None) -> Schema:
    """Return an `enum` if every choice is known. A choice may be a pair of a value and its label."""
    items = vm.items(listed) if listed and not isinstance(listed, Const) else []
    firsts = [one.items[0] if isinstance(one, Seq) and one.items else one for one in items]
    values = [one.value for one in firsts if isinstance(one, Const) and not one.assumed]
    return schemas.enum_of(values) if values and len(values) == len(firsts) else {}


def pattern_from_start(regex: Value | None, flags: Value | None) -> Schema:
    """Return the `pattern` that `re.match` enforces. JSON Schema has no flags."""
    compiled = made_with(regex)
    source = text_of(regex) or text_of(compiled.get(0, "pattern"))
    if source is None or flags or compiled.get(1, "flags"):
        return {}
    return {"pattern": source if source.startswith("^") and "|" not in source else f"^(?:{source})"}
