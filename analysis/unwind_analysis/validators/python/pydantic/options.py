"""What `Field(…)`, `Query(…)`, `conint(…)` and their kin say of a value, as one set of named options."""

from collections.abc import Iterable

from unwind_analysis.detail.chains import arguments_of, flag_of, number_of
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Arguments, Builtin, Const, Library, Native, Value, text_of
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.schemas import Schema
from unwind_analysis.typings.python.forms import name_of

Options = dict[str, Value]

PACKAGES = ("pydantic.", "pydantic_settings.", "pydantic_core.", "sqlmodel.")
_FIELD_PACKAGES = (*PACKAGES, "fastapi.", "ninja.")
_FIELD_CALLS = {f"{name}()" for name in ("Field", "FieldInfo", "Query", "Path", "Header", "Cookie", "Body")}
_FIELD_CALLS |= {"Form()", "File()"}
# The names of the positional arguments of the other calls that `Annotated` can hold.
_POSITIONAL = {
    **{f"{name}()": (name.lower(),) for name in ("Gt", "Ge", "Lt", "Le")},
    **dict.fromkeys(("Interval()", "StringConstraints()"), ()),
    "MultipleOf()": ("multiple_of",),
    "MinLen()": ("min_length",),
    "MaxLen()": ("max_length",),
    "Len()": ("min_length", "max_length"),
    "Discriminator()": ("discriminator",),
}
_OF_NUMBERS = {
    "gt": "exclusiveMinimum",
    "ge": "minimum",
    "lt": "exclusiveMaximum",
    "le": "maximum",
    "multiple_of": "multipleOf",
}
_KEYWORDS = {
    "integer": _OF_NUMBERS,
    "number": _OF_NUMBERS,
    "string": {"min_length": "minLength", "max_length": "maxLength"},
    "array": {f"{end}_{word}": f"{end}Items" for end in ("min", "max") for word in ("length", "items")},
    "object": {"min_length": "minProperties", "max_length": "maxProperties"},
}


class FieldInfo(Native):
    """An entry of `model_fields`, which code copies and changes to derive one model from another."""

    def __init__(self, options: Options) -> None:
        super().__init__()
        self.slots.update(options.items())

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name in ("_copy", "_replace"):
            return Builtin(lambda *_: FieldInfo(options_of([self])))
        if name == "is_required":
            return Builtin(lambda *_: Const(is_required(options_of([self]))))
        return None


def is_field(value: Value | None) -> bool:
    if isinstance(value, Library):
        return value.path.startswith(_FIELD_PACKAGES) and last_name(value) in _FIELD_CALLS
    return isinstance(value, FieldInfo)


def last_name(value: Value) -> str:
    """The result of a call keeps its brackets, as in `Field()`."""
    return value.path.rpartition(".")[2] if isinstance(value, Library) else ""


def options_of(notes: Iterable[Value]) -> Options:
    """A later note replaces what an earlier one says."""
    options: Options = {}
    for note in notes:
        given = arguments_of(note) or Arguments()
        if isinstance(note, FieldInfo):
            options |= {str(name): value for name, value in note.slots.items()}
        elif is_field(note):
            options |= dict(zip(("default",), given.positional, strict=False))
            # `required` is no argument of theirs, so it ends up among the extras.
            options |= {name: value for name, value in given.named.items() if name != "required"}
        elif name_of(note).startswith((*PACKAGES, "annotated_types.")) and last_name(note) in _POSITIONAL:
            options |= dict(zip(_POSITIONAL[last_name(note)], given.positional, strict=False)) | given.named
    return options


def with_default(notes: Iterable[Value], assigned: Value | None) -> Options:
    """Return the options of a field or a parameter, from its type's notes and from what is assigned to it."""
    if assigned is None or is_field(assigned):
        return options_of([*notes, *filter(None, [assigned])])
    return options_of(notes) | {"default": assigned}


def is_required(options: Options) -> bool:
    if (told := flag_of(options.get("required"))) is not None:
        return told
    default, factory = options.get("default"), options.get("default_factory")
    is_unset = default is None or last_name(default) in ("Ellipsis", "Required", "PydanticUndefined")
    return is_unset and (factory is None or isinstance(factory, Const))


def bounded(schema: Schema, options: Options) -> Schema:
    """Apply bounds to each option of a union that they fit."""
    if "anyOf" in schema:
        schema = {**schema, "anyOf": [bounded(one, options) for one in schema["anyOf"]]}
        return _discriminated(schema, options["discriminator"]) if "discriminator" in options else schema
    added: Schema = {}
    for option, keyword in _KEYWORDS.get(schema.get("type", ""), {}).items():
        bound = number_of(options.get(option))
        is_count = keyword.endswith(("Length", "Items", "Properties"))
        if bound is not None and (
            isinstance(bound, int) and bound >= 0 if is_count else bound or option[0] != "m"
        ):
            added[keyword] = bound
    pattern = options.get("pattern") or options.get("regex")
    compiled = arguments_of(pattern) if pattern and name_of(pattern) == "re.compile()" else None
    text = text_of(compiled.get(0) if compiled and len(compiled.positional) == 1 else pattern)
    if text and schema.get("type") == "string":
        # Pydantic 1, whose word is `regex`, matches from the start.
        added["pattern"] = text if "pattern" in options or text.startswith("^") else f"^(?:{text})"
    return {**schema, **added} if added else schema


def _discriminated(union: Schema, discriminator: Value) -> Schema:
    """The tag must be sent, even where each class gives it a default."""
    tag = text_of(discriminator)
    objects = [one for one in union["anyOf"] if one != schemas.NULL]
    if tag is None or len(objects) < 2:
        return union
    tagged = {"oneOf": objects, "required": [tag]}
    if not all(tag in schemas.properties_of(one) or not schemas.resolved(one) for one in objects):
        del tagged["required"]
    return schemas.nullable(tagged) if len(objects) < len(union["anyOf"]) else tagged
