"""Write the code's schemas in a document's own dialect, with its own shared schemas."""

import posixpath
from collections.abc import Callable
from itertools import count
from typing import Any
from urllib.parse import quote
from weakref import WeakKeyDictionary

from unwind_analysis.drift.drafts import Drafts
from unwind_analysis.drift.promises import Dialect, Written
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.schemas import EVIDENCE, Definition, Schema

Json = dict[str, Any]

EXCLUSIVE = {"minimum": "exclusiveMinimum", "maximum": "exclusiveMaximum"}

_ONLY_IN_3_1 = (
    "prefixItems",
    "propertyNames",
    "patternProperties",
    "contains",
    "if",
    "then",
    "else",
    "examples",
)
_UNWRITTEN: dict[Dialect, tuple[str, ...]] = {
    "2.0": (*_ONLY_IN_3_1, "anyOf", "oneOf", "not", "writeOnly", "deprecated", "discriminator"),
    "3.0": _ONLY_IN_3_1,
}
_NULL_SPELLINGS = ("type", "$ref", "allOf", "enum", "const", "items", "properties", "required")


class Writing:
    """What is known of one document. `shelf` is the way from its root to its shared schemas.

    A Spec has a form of its own for schemas, which `store` gives them.
    """

    def __init__(
        self, root: Written, dialect: Dialect, store: Callable[[Drafts, Schema], Json] | None = None
    ) -> None:
        self.store = store
        self.root = root
        self.dialect = dialect
        self.shelf = ("definitions",) if dialect == "2.0" else ("components", "schemas")
        self.names: dict[Definition, str] = {}
        self.added: WeakKeyDictionary[Drafts, dict[Definition, str]] = WeakKeyDictionary()
        place: Written | None = root
        for key in self.shelf:
            place = place and place.get(key)
        self.shared = place.pairs() if place else {}
        self._by_node = {one.node: name for name, one in self.shared.items()}

    def learn(self, definition: Definition, shared: Written) -> None:
        """Take note of what the document calls one of the code's schemas."""
        if shared.node in self._by_node:
            self.names.setdefault(definition, self._by_node[shared.node])


class Writer:
    """`path` is the file that the schemas will stand in."""

    def __init__(self, writing: Writing, drafts: Drafts, path: str) -> None:
        self.dialect = writing.dialect
        self._writing, self.drafts, self._path = writing, drafts, path

    def schema(self, schema: Any) -> Any:
        if not isinstance(schema, dict):
            return schema
        if self._writing.store:
            return self._writing.store(self.drafts, schema)
        plain = schemas.without_null(schema)
        written: Json = {}
        for key, value in plain.items():
            if key == "$ref":
                written[key] = self._reference(value)
            elif key == EVIDENCE or key in _UNWRITTEN.get(self.dialect, ()):
                continue
            elif key in schemas.HOLD_ONE:
                written[key] = self.schema(value)
            elif key in schemas.HOLD_LIST:
                written[key] = list(map(self.schema, value))
            elif key in schemas.HOLD_MAP:
                written[key] = {name: self.schema(one) for name, one in value.items()}
            else:
                written[key] = list(value) if isinstance(value, list) else value
        written = written if self.dialect == "3.1" else self._before_3_1(written)
        if any(one.get("type") == "null" for one in schema.get("anyOf", ())):
            self.make_nullable(written)
        return written

    def parameter(self, schema: Schema) -> Json:
        """Return the keys that give a parameter its type. Swagger 2.0 has only plain ones."""
        plain = schemas.without_null(schema)
        if self.dialect != "2.0":
            return {"schema": self.schema(plain) or {"type": "string"}}
        plain = schemas.without_null(schemas.resolved(plain))
        if plain.get("format") == "binary":
            return {"type": "file"}
        if plain.get("type") == "array":
            return {"type": "array", "items": self.parameter(schemas.items_of(plain) or {})}
        is_scalar = plain.get("type") in ("string", "integer", "number", "boolean")
        written: Json = self.schema(plain) if is_scalar else {"type": "string"}
        return written

    def bound(self, name: str, value: float, *, is_exclusive: bool) -> Json:
        if not is_exclusive:
            return {name: value}
        return {EXCLUSIVE[name]: value} if self.dialect == "3.1" else {name: value, EXCLUSIVE[name]: True}

    def make_nullable(self, data: Json) -> None:
        options = data.get("anyOf") or data.get("oneOf")
        if self.dialect != "3.1":
            if "$ref" in data:
                data["allOf"] = [{"$ref": data.pop("$ref")}]
            data["x-nullable" if self.dialect == "2.0" else "nullable"] = True
        elif isinstance(options, list):
            options.append({"type": "null"})
        elif "type" in data and not data.keys() & {"$ref", "allOf", "const"}:
            data["type"] = [*(data["type"] if isinstance(data["type"], list) else [data["type"]]), "null"]
        else:
            inner = {key: data.pop(key) for key in _NULL_SPELLINGS if key in data}
            data["anyOf"] = [inner, {"type": "null"}]
        if isinstance(data.get("enum"), list) and self.dialect != "2.0":
            data["enum"].append(None)

    def _before_3_1(self, written: Json) -> Json:
        if "const" in written:
            written["enum"] = [written.pop("const")]
        for name, exclusive in EXCLUSIVE.items():
            if exclusive in written:
                written |= self.bound(name, written[exclusive], is_exclusive=True)
        if not isinstance(written.get("type", ""), str) or written.get("type") == "null":
            named = [written["type"]] if written["type"] == "null" else written["type"]
            kinds = [one for one in named if one != "null"]
            del written["type"]
            written |= {"type": kinds[0]} if len(kinds) == 1 else {}
            if "null" in named:
                self.make_nullable(written)
        if written.get("type") == "array" and not isinstance(written.get("items"), dict):
            written["items"] = {}
        if "$ref" in written and len(written) > 1:
            written = {"allOf": [{"$ref": written.pop("$ref")}], **written}
        return written

    def _reference(self, definition: Definition) -> str:
        writing = self._writing
        home = writing.root.tree.path
        file = (
            "" if home == self._path else posixpath.relpath(f"/{home}", posixpath.dirname(f"/{self._path}"))
        )
        name = self._name(definition).replace("~", "~0").replace("/", "~1")
        return f"{quote(file)}#/{'/'.join(writing.shelf)}/{name}"

    def _name(self, definition: Definition) -> str:
        """Use the document's own schema of that meaning or name, or else add one."""
        writing = self._writing
        added = writing.added.setdefault(self.drafts, {})
        if name := writing.names.get(definition) or added.get(definition):
            return name
        if definition.name in writing.shared:
            return definition.name
        twin = next((name for one, name in added.items() if _is_twin(one, definition)), None)
        if twin:
            return twin
        side = definition.name + ("Input" if definition.is_input else "Output")
        choices = (f"{side}{n if n > 1 else ''}" if n else definition.name for n in count())
        name = added[definition] = next(
            c for c in choices if c not in writing.shared and c not in added.values()
        )
        shelf = self.drafts.data(writing.root.tree, writing.root.node)
        for key in writing.shelf:
            shelf = mapping_at(shelf, key)
        shelf[name] = Writer(writing, self.drafts, writing.root.tree.path).schema(definition.schema)
        return name


def mapping_at(data: Json, key: str) -> Json:
    """Return the mapping under a key, which is made if there is none or if it was left empty."""
    if not isinstance(data.get(key), dict):
        data[key] = {}
    found: Json = data[key]
    return found


def _is_twin(first: Definition, second: Definition) -> bool:
    return first.at == second.at and schemas.is_same(first.schema, second.schema)
