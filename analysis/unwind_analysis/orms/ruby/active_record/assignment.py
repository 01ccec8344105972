"""Give the parameters that are assigned to a model the types of its columns, and its validations."""

import re

from unwind_analysis.detail.chains import entries_of, number_of, texts_of
from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate.values import Obj, Seq, Value
from unwind_analysis.exchanges.ruby.macros import Declared, macros_of
from unwind_analysis.exchanges.ruby.rails.params import Param, Path
from unwind_analysis.frameworks.rails.ruby import is_set, options_of
from unwind_analysis.languages.ruby.objects import Namespace
from unwind_analysis.orms.ruby.active_record.records import NAME, record_of, target_of
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.entities import Column
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.merging import ITEM
from unwind_analysis.shapes.schemas import Schema

_KINDS = ("presence", "length", "inclusion", "numericality")
_MACROS = ("validates", *(f"validates_{kind}_of" for kind in _KINDS))
_SOMETIMES = ("if", "unless", "on")
_LENGTHS = {"minimum": "minLength", "maximum": "maxLength"}
_BOUNDS = {
    "greater_than": "exclusiveMinimum",
    "greater_than_or_equal_to": "minimum",
    "less_than": "exclusiveMaximum",
    "less_than_or_equal_to": "maximum",
}


def assign(session: Session, cls: Namespace, attributes: Value, *, is_new: bool) -> None:
    for _, given in alternatives(attributes):
        if isinstance(given, Param):
            for path in given.permitted:
                if found := _attribute(session, cls, path):
                    schema, evidence, is_needed = found
                    is_required = (is_new and is_needed and len(path) == 1 and given.exchange.is_sure) or None
                    given.declare_below(path, schema, evidence, is_required=is_required)
        for entry in entries_of(session.vm, given) if isinstance(given, Obj) else ():
            assign_one(session, cls, entry.name, entry.value)


def assign_one(session: Session, cls: Namespace, name: str, value: Value) -> None:
    if isinstance(value, Param) and value.location in ("query", "body") and value.path:
        found = _attribute(session, cls, (name,))
        if found:
            value.must_be(found[0], found[1])


def _attribute(session: Session, cls: Namespace, path: Path) -> tuple[Schema, Evidence, bool] | None:
    """Return the schema of what a path leads to, and whether a new row cannot do without it."""
    name, *rest = (one for one in path if one != ITEM)
    if rest:
        target = (
            target_of(session, cls, name.removesuffix("_attributes"))
            if name.endswith("_attributes")
            else None
        )
        return _attribute(session, target, tuple(rest)) if target else None
    return session.memo(("attribute", cls.name, cls.at, name), lambda: _describe(session, cls, name), None)


def _describe(session: Session, cls: Namespace, name: str) -> tuple[Schema, Evidence, bool] | None:
    vm, record = session.vm, record_of(session, cls)
    is_overridden = any(isinstance(one, Namespace) and f"#{name}=" in one.slots for one in cls.ancestors(vm))
    if record is None or name not in record.columns or is_overridden:
        return None
    column, schema = record.columns[name], schemas.without_null(record.schema_of(name))
    if column.type == "decimal" and name not in record.retyped:
        schema = schemas.NUMBER
    elif column.type == "time":
        schema = schemas.STRING
    if column.max_length and schema.get("type") == "string":
        schema = {**schema, "maxLength": column.max_length}
    rules = {
        k: v for one in macros_of(vm, cls, *_MACROS) if name in one.words for k, v in _rules(one).items()
    }
    schema = {**schema, **_limits(schema, rules)}
    is_needed = "presence" in rules and not _is_filled_in(session, cls, column)
    return schema, Evidence("model", NAME, column.at), is_needed


def _rules(macro: Declared) -> dict[str, dict[str, Value]]:
    """Return the options of each validation that always applies."""
    options = macro.call.options
    if macro.name != "validates":
        found = {macro.name.split("_")[1]: options}
    else:
        given = {kind: options[kind] for kind in _KINDS if is_set(options.get(kind))}
        found = {
            kind: {"in": one} if isinstance(one, Seq) else options_of(one) for kind, one in given.items()
        }
    found = {kind: options | own for kind, own in found.items()}
    if any(is_set(found.get("presence", {}).get(one)) for one in ("allow_nil", "allow_blank")):
        del found["presence"]
    return {kind: own for kind, own in found.items() if not any(one in own for one in _SOMETIMES)}


def _limits(schema: Schema, rules: dict[str, dict[str, Value]]) -> Schema:
    kind, limits = schema.get("type"), {}
    listed = rules.get("inclusion", {}).get("in")
    if kind == "string" and "enum" not in schema:
        length = rules.get("length", {})
        if isinstance(span := length.get("in") or length.get("within"), Seq) and span.items:
            length = {"minimum": span.items[0], "maximum": span.items[-1]}
        elif "is" in length:
            length = dict.fromkeys(_LENGTHS, length["is"])
        limits = {word: number_of(length.get(option)) for option, word in _LENGTHS.items()}
        if isinstance(listed, Seq) and listed.items and len(texts_of(listed)) == len(listed.items):
            return {"enum": list(dict.fromkeys(texts_of(listed)))}
    elif kind in ("integer", "number"):
        limits = {
            word: number_of(rules.get("numericality", {}).get(option)) for option, word in _BOUNDS.items()
        }
    return {word: limit for word, limit in limits.items() if limit is not None}


def _is_filled_in(session: Session, cls: Namespace, column: Column) -> bool:
    """Say whether a default, or the model's own code, may give the attribute its value."""
    if column.default and column.default.value != "":
        return True
    sets = re.compile(rb"""(self\.|self\[:|attribute[ (]:)%b\b(?![?.])""" % re.escape(column.name).encode())
    paths = {one.at.path for one in cls.ancestors(session.vm) if isinstance(one, Namespace) and one.at}
    return any(sets.search(session.memory.text(path) or b"") for path in sorted(paths))
