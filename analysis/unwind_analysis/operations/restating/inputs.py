"""An endpoint's inputs, and the bounds that its validator sets."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from math import isfinite
from typing import Any, NamedTuple

from unwind_analysis.operations.restating.values import ALWAYS, Path, Term, Test, presence
from unwind_analysis.shapes import rules
from unwind_analysis.shapes.rules import NUMERIC, Rule, UnrestatableError, either
from unwind_analysis.shapes.schemas import EVIDENCE
from unwind_model.spec import SCHEMA_PREFIX, Endpoint, JsonSchema

_KINDS = {"string": "string", "integer": "integer", "number": "float", "boolean": "boolean"}
_TIMES = {"date-time": "datetime", "date": "date"}
_BOUNDS = {"minimum": ">=", "exclusiveMinimum": ">", "maximum": "<=", "exclusiveMaximum": "<"}
_LENGTHS = {"minLength": ">=", "maxLength": "<="}
_UNSTATED = ("pattern", "format", "multipleOf", "not", "allOf")
_DEEPEST = 3


class Declared(NamedTuple):
    """`mark` has its confidence, its evidence and its line."""

    schema: JsonSchema
    is_required: bool
    is_nullable: bool
    mark: Mapping[str, Any]

    @property
    def kind(self) -> str | None:
        """Only a validator holds the caller to a type."""
        kind = _KINDS.get(str(self.schema.get("type"))) if self.mark.get("evidence") == "validator" else None
        return _TIMES.get(str(self.schema.get("format")), kind) if kind == "string" else kind

    @property
    def is_loose(self) -> bool:
        """Whether its validator asks for more than the clauses say."""
        return self.kind in ("string", *NUMERIC) and any(one in self.schema for one in _UNSTATED)

    @property
    def default(self) -> object:
        return None if self.is_required else self.schema.get("default")


@dataclass
class Inputs:
    """One without a validator takes the type of what it first meets. `own` is that which names the row."""

    declared: Mapping[Path, Declared]
    own: tuple[Path, Term] | None = None
    terms: dict[Path, Term] = field(default_factory=dict)
    # The type of each that is followed to the fields of its row.
    references: dict[Path, str] = field(default_factory=dict)

    def term(self, path: Path, kind: str | None = None) -> Term:
        if self.own and path == self.own[0]:
            return self.own[1]
        if path not in self.terms:
            own = self.declared.get(path)
            if own and own.kind:
                is_left_out = not own.is_required and own.default is None
                values = _values(own)
                term = Term("", own.kind, own.is_nullable or is_left_out, values, sources=(path,))
            elif kind in (None, "none") or (own and own.mark.get("evidence") == "validator"):
                raise UnrestatableError
            else:
                term = Term("", str(kind), path[0] in ("body", "query"), sources=(path,))
            self.terms[path] = replace(term, text=f"input.{self._name(path)}")
        return self.terms[path]

    def is_sent(self, path: Path) -> Test:
        """Where None or a default can also be sent, an input of its own says whether it was."""
        own = self.declared.get(path)
        if own and own.is_required:
            return ALWAYS
        if own and own.kind and not own.is_nullable and own.default is None:
            return presence(self.term(path))
        flag = (*path[:-1], f"{path[-1]}_is_sent")
        if flag not in self.terms:
            self.terms[flag] = Term(f"input.{self._name(flag)}", "boolean")
        return Test(self.terms[flag].text, f"not {self.terms[flag].text}")

    def members(self, path: Path) -> list[Path]:
        """Without a validator, an object may have any members."""
        own = self.declared.get(path)
        is_listed = own and own.mark.get("evidence") == "validator" and "properties" in own.schema
        if not own or not is_listed or own.schema.get("additionalProperties", False) is not False:
            raise UnrestatableError
        return [(*path, name) for name in own.schema["properties"]]

    def bounds(self) -> Iterator[tuple[Rule, Mapping[str, Any]]]:
        for path, own in self.declared.items():
            if own.kind and (tests := list(_bounds(own))):
                term = self.term(path)
                size = f"len({term.text})" if own.kind == "string" else term.text
                # A default need not pass the validator.
                excused = [f"{term.text} == {own.default!r}"] * (not _allows_default(own))
                yield from (
                    (
                        either([presence(term).no, *excused, f"{size if is_of_size else term.text} {test}"]),
                        own.mark,
                    )
                    for is_of_size, test in tests
                )

    def stated(self) -> dict[str, str]:
        return {
            one.text.removeprefix("input."): self.references.get(path, one.kind) + "?" * one.is_nullable
            for path, one in self.terms.items()
        }

    def _name(self, path: Path) -> str:
        taken = {one.text.partition(".")[2] for one in (*self.terms.values(), *(self.own or ())[1:])}
        words = [re.sub(r"\W", "_", one) for one in path]
        choices = ([] if path[0] == "caller" else [words[-1]]) + ["_".join(words)]
        choices += (f"input{number}" for number in range(len(taken) + 1))
        return next(one for one in choices if rules.is_name(one) and one not in taken)


def declared_inputs(endpoint: Endpoint, named: Mapping[str, JsonSchema]) -> dict[Path, Declared]:
    found: dict[Path, Declared] = {}

    def add(path: Path, written: JsonSchema, is_required: bool, mark: Mapping[str, Any]) -> None:
        schema, is_nullable = _plain(written, named)
        own = schema.get(EVIDENCE, mark) if len(path) > 1 and mark.get("evidence") == "validator" else mark
        found[path] = Declared(schema, is_required, is_nullable, own)
        for name, one in schema.get("properties", {}).items() if len(path) <= _DEEPEST else ():
            is_there = (is_required or len(path) == 1) and not is_nullable
            add((*path, name), one, is_there and name in schema.get("required", ()), own)

    facts: list[tuple[Path, JsonSchema, bool, Any]] = [
        ((one.location, one.name), one.json_schema, one.required, one) for one in endpoint.parameters
    ]
    if endpoint.request and endpoint.request_details:
        facts.append((("body",), endpoint.request, True, endpoint.request_details))
    for path, schema, is_required, fact in facts:
        place = (
            fact.provenance[-1].model_dump(include={"extractor", "file", "line"}) if fact.provenance else {}
        )
        add(path, schema, is_required, {"confidence": fact.confidence, "evidence": fact.evidence, **place})
    return found


def _plain(schema: Any, named: Mapping[str, JsonSchema]) -> tuple[JsonSchema, bool]:
    """Return it without references and null, and whether it had null."""
    schema, is_nullable = dict(schema) if isinstance(schema, dict) else {}, False
    for _ in range(_DEEPEST * 2):
        options = [one for one in schema.get("anyOf", ()) if one.get("type") != "null"]
        if reference := schema.pop("$ref", None):
            schema = named.get(reference.removeprefix(SCHEMA_PREFIX), {}) | schema
        elif len(options) == 1:
            is_nullable |= len(schema.pop("anyOf")) > 1
            schema = options[0] | schema
    return schema, is_nullable


def _values(own: Declared) -> tuple[object, ...]:
    listed = own.schema.get("enum") or ([own.schema["const"]] if "const" in own.schema else [])
    return tuple(listed) if all(rules.kind_of(one) == own.kind for one in listed) else ()


def _limits(own: Declared) -> Iterator[tuple[str, float]]:
    signs = _LENGTHS if own.kind == "string" else _BOUNDS if own.kind in NUMERIC else {}
    for key, sign in signs.items():
        if type(limit := own.schema.get(key)) in (int, float) and limit is not None and isfinite(limit):
            yield sign, limit


def _bounds(own: Declared) -> Iterator[tuple[bool, str]]:
    """Yield each test without its subject, and whether that is the input's size."""
    yield from ((True, f"{sign} {limit!r}") for sign, limit in _limits(own))
    if values := _values(own):
        yield False, f"in {rules.listed(values)}"


def _allows_default(own: Declared) -> bool:
    default = own.default
    if default is None or not rules.are_comparable(rules.kind_of(default), "==", str(own.kind)):
        return True
    size = len(default) if isinstance(default, str) else default
    assert isinstance(size, int | float)
    passes = (
        {">=": size >= limit, ">": size > limit, "<=": size <= limit, "<": size < limit}[sign]
        for sign, limit in _limits(own)
    )
    return all(passes) and default in (_values(own) or [default])
