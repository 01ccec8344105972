"""Java's types, as Jackson writes and reads them."""

import re
from collections.abc import Iterable
from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail.model import Direction, Model
from unwind_analysis.evaluate import classes, reflection
from unwind_analysis.evaluate.reflection import CONSTANT, ENUM, INTERFACE, METHOD
from unwind_analysis.evaluate.values import Applied, Class, Library, Value, base_of
from unwind_analysis.frameworks.spring.catalog import is_concrete
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Property, Schema
from unwind_analysis.typings.java import beans, generics
from unwind_analysis.typings.java.marks import Marks, lineage, type_name
from unwind_analysis.typings.java.settings import setting
from unwind_analysis.validators.java import constraints

SCALARS: dict[str, Schema] = {
    **dict.fromkeys(("String", "CharSequence", "char", "Character"), schemas.STRING),
    **dict.fromkeys(
        ("int", "Integer", "short", "Short", "byte", "Byte", "long", "Long", "BigInteger"), schemas.INTEGER
    ),
    **dict.fromkeys(("double", "Double", "float", "Float", "BigDecimal", "Number"), schemas.NUMBER),
    **dict.fromkeys(("boolean", "Boolean"), schemas.BOOLEAN),
    **dict.fromkeys(("Instant", "OffsetDateTime", "ZonedDateTime", "Date", "Timestamp"), schemas.DATE_TIME),
    # They have no offset, which JSON Schema's formats need.
    **dict.fromkeys(("LocalDateTime", "LocalTime", "Locale", "Currency", "ZoneId"), schemas.STRING),
    "LocalDate": {"type": "string", "format": "date"},
    "UUID": {"type": "string", "format": "uuid"},
    **dict.fromkeys(("URI", "URL"), schemas.STRING | {"format": "uri"}),
    **dict.fromkeys(("MultipartFile", "FilePart", "Part"), schemas.BINARY),
}
COLLECTIONS = ("[]", "List", "ArrayList", "LinkedList", "Collection", "Iterable", "Stream", "Flux", "Queue")
SETS = ("Set", "HashSet", "LinkedHashSet", "TreeSet", "SortedSet", "EnumSet")
MAPS = ("Map", "HashMap", "LinkedHashMap", "TreeMap", "SortedMap", "ConcurrentHashMap", "EnumMap")
_HOLDERS = (
    *("Optional", "Mono", "CompletableFuture", "CompletionStage", "Future", "Callable", "DeferredResult"),
    *("ResponseEntity", "HttpEntity", "RequestEntity", "EntityModel", "JsonNullable"),
)
_SLICE = {
    **dict.fromkeys(("size", "number", "numberOfElements"), schemas.INTEGER),
    **dict.fromkeys(("first", "last", "empty"), schemas.BOOLEAN),
    **dict.fromkeys(("pageable", "sort"), schemas.map_of({})),
}
_PAGE = {"totalElements": schemas.INTEGER, "totalPages": schemas.INTEGER, **_SLICE}
# Spring Data's pages, with what each has beside its content.
_PAGES = {"Page": _PAGE, "PageImpl": _PAGE, "Slice": _SLICE}
_WRAPS_ROOT = {
    "input": "spring.jackson.deserialization.unwrap-root-value",
    "output": "spring.jackson.serialization.wrap-root-value",
}
_NAMING_KEY = "spring.jackson.property-naming-strategy"
# A generic that gives itself a larger argument would be described without end.
_LONGEST_GENERIC_NAME = 80


class JavaTypes(Model):
    name = "java"
    title = "Java with Jackson and Bean Validation"
    covers = (
        "Classes, records, enums, generics, inheritance, Lombok, Jackson's names, naming strategies, "
        "ignored and read-only properties, creators, root names and subtypes; standard constraints"
    )
    omits = (
        "Custom serialisers and constraints, mix-ins, `@JsonView`, validation groups, constraints on type "
        "arguments"
    )

    def describe(self, value: Value, direction: Direction) -> Schema | None:
        declared = self.session.types.plain(value) if not isinstance(value, Class) else value
        base, given, name = base_of(declared), generics.arguments_of(declared), type_name(declared)
        if isinstance(base, Class):
            return self._class(declared, base, direction)
        if not isinstance(base, Library) or "(" in base.path:
            return None
        inner = (self.session.describe(given[-1], direction) or {}) if given else {}
        if name == "[]" and given and type_name(given[0]) == "byte":
            return {"type": "string", "contentEncoding": "base64"}
        if name in (*COLLECTIONS, *SETS):
            return schemas.array_of(inner)
        if name in _PAGES:
            return (
                self._page(_PAGES[name], inner)
                if "springframework" in base.path or "." not in base.path
                else {}
            )
        return schemas.map_of(inner) if name in MAPS else SCALARS.get(name)

    def document(self, declared: Value, direction: Direction) -> Schema:
        """Describe a whole body, which a setting may have Jackson wrap in its class's root name."""
        schema = self.session.describe(declared, direction) or {}
        cls = base_of(self.session.types.plain(declared))
        if (
            not isinstance(cls, Class)
            or setting(self.session, cls.node.at.path, _WRAPS_ROOT[direction]) != "true"
        ):
            return schema
        name = Marks(self.vm, *lineage(self.vm, cls)).get("JsonRootName").text("value")
        return self._wrapped(name or cls.node.name or "", schema, cls)

    def unwrap(self, declared: Value) -> Value | None:
        if isinstance(declared, Applied) and isinstance(declared.base, Library):
            return next(iter(declared.arguments), None) if type_name(declared) in _HOLDERS else None
        return self._implementation(declared) if isinstance(declared, Class) else None

    def element(self, declared: Value) -> Value | None:
        is_list = isinstance(base_of(declared), Library) and type_name(declared) in (
            *COLLECTIONS,
            *SETS,
            *_PAGES,
        )
        return next(iter(generics.arguments_of(declared)), None) if is_list else None

    def field_type(self, declared: Value, name: str) -> Value | None:
        if not isinstance(declared, Applied):
            return None
        scopes = generics.scopes_of(self.vm, declared)
        members = (
            one
            for cls in scopes
            for one in reflection.members_of(self.vm, cls)
            if METHOD not in one.modifiers
        )
        return next((generics.type_of(self.vm, one, scopes) for one in members if one.name == name), None)

    def declarations(self, path: str) -> Iterable[tuple[str, ir.Site, Value]]:
        found = reflection.classes_in(self.vm, path)
        return [(cls.node.name or "", cls.node.at, cls) for cls in found if is_concrete(cls)]

    def _implementation(self, cls: Class) -> Value | None:
        """A service's interface stands for its one implementation."""
        if INTERFACE not in reflection.modifiers_of(cls):
            return None

        def find() -> Value:
            name = re.escape(cls.node.name or "").encode()
            paths = self.session.memory.matching(re.compile(rb"implements\s[^{]*?\b%b\b" % name))
            candidates = (one for path in paths for one in reflection.classes_in(self.vm, path))
            found = [one for one in candidates if is_concrete(one) and cls in classes.ancestry(self.vm, one)]
            return found[0] if len(found) == 1 else cls

        found = self.session.once(("implementation", cls), find)
        return None if found is cls else found

    def _class(self, declared: Value, cls: Class, direction: Direction) -> Schema:
        name = generics.spelled(declared)
        if len(name) > _LONGEST_GENERIC_NAME:
            return {}
        if ENUM in reflection.modifiers_of(cls):
            return self.session.define(name, cls.node.at, partial(self._enum, cls))
        is_one_way = self.session.memo(
            ("has one-way properties", cls.node.at),
            lambda: any(
                one.is_readable != one.is_writable for one, _ in beans.properties_of(self.vm, cls, cls)
            ),
            False,
        )
        is_input = is_one_way and direction == "input"
        build = partial(self._object, declared, cls, direction)
        return self.session.define(
            name + "Input" * is_input, cls.node.at, build, (direction, _sites(declared))
        )

    def _enum(self, cls: Class) -> Schema:
        members = reflection.members_of(self.vm, cls)
        if Marks(self.vm, *members).has("JsonValue"):
            return {}
        constants = (one for one in members if CONSTANT in one.modifiers)
        return schemas.enum_of(
            Marks(self.vm, one).get("JsonProperty").text("value") or one.name for one in constants
        )

    def _page(self, others: dict[str, Schema], item: Schema) -> Schema:
        if "$ref" not in item:
            return {}
        fields = {"content": schemas.array_of(item), **others}
        properties = (Property(name, schema, False) for name, schema in fields.items())
        return schemas.object_of(properties, Evidence("type", self.name, item["$ref"].at))

    def _wrapped(self, name: str, schema: Schema, cls: Class) -> Schema:
        evidence = Evidence("type", self.name, cls.node.at)
        return schemas.object_of([Property(name, schemas.marked(schema, evidence), True)], evidence)

    def _object(self, declared: Value, cls: Class, direction: Direction) -> Schema:
        vm, describe = self.vm, self.session.describe
        own, inherited = Marks(vm, cls), Marks(vm, *lineage(vm, cls))
        coder = own.get("JsonSerialize" if direction == "output" else "JsonDeserialize")
        if coder.items("using") or Marks(vm, *reflection.members_of(vm, cls)).has("JsonValue"):
            return {}
        subtypes = [
            one for mark in own.get("JsonSubTypes").nested(vm, "value") for one in mark.items("value")
        ]
        if subtypes and not is_concrete(cls):
            return schemas.union_of(describe(one, direction) or {} for one in subtypes)
        for base in generics.library_bases(vm, declared):
            if self.element(base) or type_name(base) in MAPS:
                return describe(base, direction) or {}
        schema = self.bean(declared, cls, direction)
        name = own.get("JsonTypeName").text("value")
        is_wrapped = inherited.get("JsonTypeInfo").words("include") == ["WRAPPER_OBJECT"]
        return self._wrapped(name, schema, cls) if name and is_wrapped else schema

    def bean(self, declared: Value, cls: Class, direction: Direction, *, is_json: bool = True) -> Schema:
        """Outside JSON, as in a form, a property has its own name."""
        strategy = Marks(self.vm, *lineage(self.vm, cls)).get("JsonNaming").words("value")
        naming = "".join(strategy) or setting(self.session, cls.node.at.path, _NAMING_KEY)
        properties: list[Property] = []
        for one, marks in beans.properties_of(self.vm, declared, cls):
            if not (one.is_readable if direction == "output" else one.is_writable):
                continue
            is_custom = marks.has("JsonSerialize", "JsonDeserialize")
            schema = {} if is_custom else self.session.describe(one.type, direction) or {}
            if marks.has("JsonUnwrapped"):
                properties += schemas.properties_of(schema).values()
                continue
            given = marks.get("JsonProperty", "JsonGetter", "JsonSetter", "SerializedName").text("value")
            name = (given or _renamed(one.name, naming)) if is_json else one.name
            properties.append(self._property(name, schema, marks, one.members[0].node.at))
        return schemas.object_of(properties, Evidence("type", self.name, cls.node.at))

    def _property(self, name: str, schema: Schema, marks: Marks, at: ir.Site | None) -> Property:
        schema = {key: schema[key] for key in schema if key != "format" or not marks.has("JsonFormat")}
        keywords = constraints.keywords_of(marks, schema)
        is_required = bool(constraints.constraint(marks, *constraints.REQUIRING))
        evidence = Evidence("validator" if keywords or is_required else "type", self.name, at)
        is_required |= bool(marks.get("JsonProperty").flag("required"))
        return Property(name, schemas.marked(schema | keywords, evidence), is_required)


def _sites(declared: Value) -> tuple[object, ...]:
    """Tell apart the instances of a generic whose arguments have the same names."""
    base = base_of(declared)
    return (base.node.at if isinstance(base, Class) else None, *map(_sites, generics.arguments_of(declared)))


def _renamed(name: str, strategy: str) -> str:
    plain = strategy.replace("_", "").lower()
    words = re.sub(r"(?<=[^A-Z_])(?=[A-Z])", "_", name)
    if "snake" in plain or "underscores" in plain:
        return words.upper() if "upper" in plain else words.lower()
    if "kebab" in plain:
        return words.lower().replace("_", "-")
    return name[:1].upper() + name[1:] if "uppercamel" in plain else name
