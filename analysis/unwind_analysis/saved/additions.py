"""Tell what people added to a Spec from what a scan wrote, and put it onto another scan.

Additions have the shape of the Spec, but only the keys that people wrote and those that name a list's member.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin

from unwind_analysis.saved.completing import Data, complete_member
from unwind_analysis.saved.pairing import Rounds
from unwind_analysis.shapes import schemas
from unwind_model import spec

DEFAULT_PRIORITY = "MUST"

# A scan writes no other key into a schema. Of the notes, it writes those that it lists as from the code.
_SCHEMA_KEYWORDS = {
    *(schemas.EVIDENCE, "$ref", "type", "enum", "const", "format", "default", "required", "pattern"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength"),
    *("minItems", "maxItems", "uniqueItems", "minContains", "maxContains", "unevaluatedItems"),
    *("minProperties", "maxProperties", "dependentRequired", "dependentSchemas", "unevaluatedProperties"),
    *("contentEncoding", "contentMediaType", "contentSchema", "discriminator"),
    *(schemas.FROM_CODE, "readOnly", "writeOnly"),
}
# The keys by which a member of a list is found again, the surest first. Others go by their `name`.
_NAMING: dict[object, tuple[tuple[str, ...], ...]] = {
    spec.Service: (("name",), ("root",)),
    spec.Parameter: (("name", "in"), ("name",)),
    spec.EntityField: (("name",), ("column",)),
    spec.Conflict: (("subject",),),
    spec.Lifecycle: (("field",),),
    spec.Transition: (("target", "action"), ("target",)),
    spec.Provenance: (("file", "line", "role"), ("file", "role")),
    spec.Surface: (("method", "path"),),
    spec.OpaqueSurface: (("protocol", "library"),),
    spec.SourceFile: (("path",),),
    spec.Endpoint: (("id",),),
    spec.Entity: (("id",),),
}
# People may write whole members of these lists, by the key under which they stand.
_WRITABLE: dict[object, str] = {
    spec.Service: "services",
    spec.Endpoint: "endpoints",
    spec.Entity: "entities",
    spec.EntityField: "fields",
}
# A node is recognised in spite of these, so a difference in them is a move and no loss.
_PLACING_KEYS = ("id", "name", "method", "path", "service", "table", "provenance")
# People could use these keys for their own notes before a scan wrote them.
_CLAUSE_KEYS = ("checks", "contract")

Kind = type[spec.Node] | Literal["schema"]


class Form(NamedTuple):
    kind: Kind
    holder: Literal["one", "list", "map"] = "one"


class Written(NamedTuple):
    """A whole member that a person wrote."""

    value: Any


def split(value: Any, form: Form) -> tuple[Any, Any]:
    """Return the scanned part and the additions, which are None if there are none."""
    if form.holder == "list" and isinstance(value, list):
        return _split_list(value, form.kind)
    if form.holder == "list" or not isinstance(value, dict):
        return value, None
    scanned: Data = {}
    added: Data = {}
    for key, part in value.items():
        inner = Form(form.kind) if form.holder == "map" else _parts(form.kind).get(key)
        if inner:
            scanned[key], own = split(part, inner)
            added |= {key: own} if own else {}
        elif key in _parts(form.kind) or _is_from_code(key, value) or _has_scanned_clauses(key, part):
            scanned[key] = part
        elif key == "priority" and form.kind is spec.Endpoint:
            scanned[key] = DEFAULT_PRIORITY
            added |= {key: part} if part not in (DEFAULT_PRIORITY, None) else {}
        elif key != "operations" or part or form.kind is not spec.Spec:
            added[key] = part
        else:
            scanned[key] = part
    return scanned, added or None


def is_scanned(member: Any, kind: Kind) -> bool:
    if kind is spec.Provenance:
        return isinstance(member, dict) and member.get("origin", "scanned") == "scanned"
    if kind not in _WRITABLE:
        return True
    return isinstance(member, dict) and (
        "evidence" in member
        or any(isinstance(one, dict) and "extractor" in one for one in member.get("provenance") or ())
    )


@dataclass
class Joiner:
    """`overruled` names what people wrote of a fact that the scan has otherwise."""

    overruled: list[str] = field(default_factory=list)

    def join(self, fresh: Any, added: Any, form: Form) -> Any:
        """Put additions into a scan's data. Return those for which it has no place, or None."""
        if form.holder == "list" and isinstance(fresh, list) and isinstance(added, list):
            return self._join_list(fresh, added, form.kind)
        if not (isinstance(fresh, dict) and isinstance(added, dict)):
            return added or None
        left: Data = {}
        for key, part in added.items():
            inner = Form(form.kind) if form.holder == "map" else _parts(form.kind).get(key)
            if inner:
                left |= {key: rest} if (rest := self.join(fresh.get(key), part, inner)) else {}
            elif key in _parts(form.kind):
                continue
            elif fresh.get(key) in (None, [], part) or (key, fresh[key]) == ("priority", DEFAULT_PRIORITY):
                fresh[key] = part
            elif key in ("confirmations", "aliases") and isinstance(part, list):
                fresh[key] = fresh[key] + [one for one in part if one not in fresh[key]]
            else:
                left[key] = part
        return left or None

    def absorb(self, fresh: Data, written: Any, kind: Kind) -> Any:
        """The code now has a node that a person wrote. Return what has no place, as `join` does."""
        whole = complete_member(_WRITABLE[kind], written)
        stated, _ = split(whole, Form(kind))
        _, added = split(written if isinstance(written, dict) else whole, Form(kind))
        name = fresh.get("id") or fresh.get("name")
        self.overruled += (
            f"{key} of {name}"
            for key, part in stated.items()
            if key not in _PLACING_KEYS and not is_within(part, fresh.get(key))
        )
        return self.join(fresh, added, Form(kind))

    def _join_list(self, fresh: list[Any], added: list[Any], kind: Kind) -> list[Any] | None:
        if kind == "schema":
            rests = [self.join(*pair, Form(kind)) or {} for pair in zip(fresh, added, strict=False)]
            return rests if any(rests := rests + added[len(fresh) :]) else None
        if kind is spec.Provenance:
            # What was set aside is plain data again.
            added = [one if is_scanned(one, kind) else Written(plain(one)) for one in added]
        members = [_naming_data(one, kind) for one in added]
        rounds = Rounds(members, fresh)
        for keys in _NAMING.get(kind, (("name",),)):
            rounds.pair_by(partial(_values, keys))
        if kind is spec.Parameter:
            rounds.pair_by(lambda one: one.get("in") == "path")
        left = []
        for position, one in enumerate(added):
            home = fresh[rounds.paired[position]] if position in rounds.paired else None
            if not isinstance(one, Written):
                rest = self.join(home, one, Form(kind))
            elif home is None:
                fresh += [] if one.value in fresh else [one.value]
                continue
            else:
                rest = self.absorb(home, one.value, kind)
            left += (
                [_names(members[position], kind) | rest if isinstance(rest, dict) else rest] if rest else []
            )
        return left or None


def is_within(stated: Any, scanned: Any) -> bool:
    """Say whether the scan says all that is stated."""
    if isinstance(stated, dict) and isinstance(scanned, dict):
        return all(is_within(part, scanned.get(key)) for key, part in stated.items())
    if isinstance(stated, list) and isinstance(scanned, list):
        return stated == scanned or all(any(is_within(one, other) for other in scanned) for one in stated)
    return stated in (None, {}, [], scanned)


def plain(added: Any) -> Any:
    """Return additions as they are stored."""
    if isinstance(added, Written):
        return added.value
    if isinstance(added, dict):
        return {key: plain(part) for key, part in added.items()}
    return list(map(plain, added)) if isinstance(added, list) else added


def in_order(node: Data, kind: type[spec.Node]) -> None:
    """Sort a node's keys as a scan does, with the unknown ones last."""
    known = [one.alias or name for name, one in kind.model_fields.items()]
    for key in [*(key for key in known if key in node), *(key for key in node if key not in known)]:
        node[key] = node.pop(key)


def _is_from_code(key: str, schema: Data) -> bool:
    listed = schema.get(schemas.FROM_CODE)
    return isinstance(listed, list) and key in listed


def _has_scanned_clauses(key: str, value: Any) -> bool:
    members = value if isinstance(value, list) else [value]
    return key in _CLAUSE_KEYS and any(isinstance(one, dict) and "evidence" in one for one in members)


def _split_list(members: list[Any], kind: Kind) -> tuple[list[Any], list[Any] | None]:
    scanned: list[Any] = []
    added: list[Any] = []
    for member in members:
        if not is_scanned(member, kind):
            added.append(Written(member))
            continue
        own, extra = split(member, Form(kind))
        scanned.append(own)
        if extra or kind == "schema":
            added.append((extra or {}) if kind == "schema" else _names(member, kind) | extra)
    return scanned, added if any(added) else None


def _names(member: Data, kind: Kind) -> Data:
    return {key: member[key] for keys in _NAMING.get(kind, (("name",),)) for key in keys if key in member}


def _naming_data(member: Any, kind: Kind) -> Data:
    if isinstance(member, Written):
        return complete_member(_WRITABLE[kind], member.value) if kind in _WRITABLE else {}
    return member if isinstance(member, dict) else {}


def _values(keys: tuple[str, ...], member: Any) -> tuple[str, ...]:
    is_named = isinstance(member, dict) and any(key in member for key in keys)
    return tuple(str(member.get(key)) for key in keys) if is_named else ()


@cache
def _parts(kind: Kind) -> dict[str, Form | None]:
    """Return the keys that a scan writes, each with the form of its value if additions can be inside."""
    if isinstance(kind, str):
        return {
            **dict.fromkeys(_SCHEMA_KEYWORDS),
            **dict.fromkeys(schemas.HOLD_ONE, Form(kind)),
            **dict.fromkeys(schemas.HOLD_LIST, Form(kind, "list")),
            **dict.fromkeys(schemas.HOLD_MAP, Form(kind, "map")),
        }
    own = {one.alias or name: next(_forms(one.annotation), None) for name, one in kind.model_fields.items()}
    others = (*spec.CURATED_KEYS, *_CLAUSE_KEYS, "operations", "date")
    return {key: form for key, form in own.items() if key not in others}


def _forms(annotation: Any) -> Iterator[Form]:
    origin, inner = get_origin(annotation), [one for one in get_args(annotation) if one is not NoneType]
    if annotation == spec.JsonSchema:
        yield Form("schema")
    elif origin in (Union, UnionType):
        yield from _forms(inner[0])
    elif origin in (list, dict):
        yield from (Form(one.kind, "list" if origin is list else "map") for one in _forms(inner[-1]))
    elif isinstance(annotation, type) and issubclass(annotation, spec.Node):
        yield Form(annotation)
