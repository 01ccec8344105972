"""Read a model's fields and its configuration, through all that it inherits from."""

from collections.abc import Iterator
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.chains import arguments_of, entries_of, option_of
from unwind_analysis.detail.model import Direction
from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Applied,
    Arguments,
    Class,
    Const,
    Library,
    Native,
    Seq,
    Value,
    base_of,
    is_none,
    text_of,
)
from unwind_analysis.typings.inheritance import owners_of
from unwind_analysis.typings.python import records
from unwind_analysis.typings.python.declarations import statements_of, undecorated
from unwind_analysis.typings.python.forms import name_of, substituted, take_apart, unquoted
from unwind_analysis.typings.python.versions import is_older
from unwind_analysis.validators.python.pydantic import library
from unwind_analysis.validators.python.pydantic.options import (
    FieldInfo,
    Options,
    is_field,
    last_name,
    options_of,
    with_default,
)

# The slot of a class that holds its `model_fields`, once code has asked for them and may have changed them.
EXPOSED = "<fields>"

_PYDANTIC_2 = (2, 0)
_FASTAPI_WITH_PYDANTIC_2 = (0, 100)
_NOT_FIELDS = ("Relationship()", "PrivateAttr()")
_OPTIONAL = Library("typing.Optional")


class Field(NamedTuple):
    name: str
    type: Value
    options: Options
    at: ir.Site | None


class Created(Native):
    """The class that `create_model` makes."""

    def __init__(self, session: Session, given: Arguments, at: ir.Site) -> None:
        super().__init__()
        self._session = session
        self.given = given
        self.at = at

    @property
    def bases(self) -> list[Value]:
        base = self.given.named.get("__base__", NONE)
        return [] if is_none(base) else base.items if isinstance(base, Seq) else [base]

    def call(self, vm: Machine, arguments: Arguments) -> Value:
        return self._session.typed(self)


def is_model(vm: Machine, declared: Value) -> bool:
    base = base_of(declared)
    line = classes.ancestry(vm, base) if isinstance(base, Class) else [base]
    return any(isinstance(one, Created) or library.base_model(name_of(one)) is not None for one in line)


def is_first_version(session: Session, declared: Value) -> bool:
    cls = base_of(declared)
    if not isinstance(cls, Class):
        return False
    bases = records.library_bases(session.vm, cls)
    if any(base.startswith("pydantic.v1.") or base == "pydantic.BaseSettings" for base in bases):
        return True
    told = is_older(session, cls.node.at.path, "pydantic", _PYDANTIC_2)
    return bool(
        is_older(session, cls.node.at.path, "fastapi", _FASTAPI_WITH_PYDANTIC_2) if told is None else told
    )


def fields_of(session: Session, declared: Value) -> list[Field]:
    vm, cls = session.vm, base_of(declared)
    found: dict[str, Field] = {}
    if isinstance(cls, Created):
        found = {one.name: one for base in reversed(cls.bases) for one in fields_of(session, base)}
        return list((found | {one.name: one for one in _created_fields(vm, cls)}).values())
    for base in reversed(records.foreign_bases(session, declared)):
        found |= {one.name: one for one in _inherited_fields(session, base, site_of(declared))}
    if not isinstance(cls, Class):
        return list(found.values())
    is_first = is_first_version(session, cls)
    for name, written, default, at, _ in records.fields_of(session, declared):
        if _is_public(name) and not (default and last_name(default) in _NOT_FIELDS):
            options = with_default(take_apart(vm, written).notes, default)
            field = Field(name, written, options, at)
            found[name] = _as_first_version(vm, field, default is None) if is_first else field
    for one in _bare_fields(vm, cls) if is_first else ():
        found[one.name] = found[one.name]._replace(options=one.options) if one.name in found else one
    for name, info, _, _ in entries_of(vm, cls.slots.get(EXPOSED, NONE)):
        if name in found and isinstance(info, FieldInfo):
            found[name] = Field(name, info.slots["annotation"], options_of([info]), found[name].at)
    return list(found.values())


def site_of(declared: Value) -> ir.Site | None:
    """A library's generic model, such as `Page[Order]`, goes by the place of its argument."""
    if isinstance(declared, Applied):
        return next(filter(None, map(site_of, (declared.base, *declared.arguments))), None)
    return (
        declared.node.at
        if isinstance(declared, Class)
        else declared.at
        if isinstance(declared, Created)
        else None
    )


def config_of(vm: Machine, declared: Value) -> Options:
    cls = base_of(declared)
    config: Options = {}
    if isinstance(cls, Created):
        for base in cls.bases:
            config |= config_of(vm, base)
        return config | _settings(vm, cls.given.named.get("__config__"))
    for owner in reversed(classes.ancestry(vm, cls)) if isinstance(cls, Class) else ():
        if isinstance(owner, Class):
            classes.prepare(vm, owner)
            config |= _settings(vm, vm.read(owner, "Config")) | _settings(vm, vm.read(owner, "model_config"))
            config |= {str(ir.keyword(one)): vm.eval(one.value, owner.scope) for one in owner.node.options}
        elif isinstance(owner, Created):
            config |= config_of(vm, owner)
        elif last_name(owner) == "CamelModel":
            config["alias_generator"] = Library("humps.camelize")
        elif last_name(owner) == "APIModel":
            config["alias_generator"] = Library("pydantic.alias_generators.to_camel")
    return config


def alias_of(vm: Machine, field: Field, config: Options, direction: Direction) -> str | None:
    """Return the name that a field has in JSON, or None if that is not known."""
    kinds = ("validation_alias" if direction == "input" else "serialization_alias", "alias")
    listed = option_of(vm, config.get("fields"), field.name)
    given = (
        *map(field.options.get, kinds),
        option_of(vm, listed, "alias") or (listed if text_of(listed) else None),
    )
    if alias := next((one for one in given if one and not is_none(one)), None):
        return _spelled(alias)
    generator = config.get("alias_generator", NONE)
    if last_name(generator) == "AliasGenerator()" and (parts := arguments_of(generator)):
        generator = parts.named.get(kinds[0]) or parts.at(0, "alias")
    return field.name if is_none(generator) else _spelled(vm.call(generator, Const(field.name)))


def decorated(vm: Machine, cls: Class, *names: str) -> Iterator[tuple[Library, ir.Function, Class]]:
    """Yield the methods that have one of Pydantic's decorators, the inherited ones first."""
    for owner in reversed(owners_of(vm, cls)):
        for node, decorators in map(undecorated, statements_of(vm, owner.node.at.path, owner.node.body)):
            for written in decorators:
                is_wanted = (ir.label(written) or "").partition("(")[0].endswith(names)
                found = vm.eval(written, owner.scope) if is_wanted else None
                if isinstance(found, Library) and isinstance(node, ir.Function):
                    yield found, node, owner


def _spelled(alias: Value) -> str | None:
    given = arguments_of(alias) or Arguments()
    if last_name(alias) == "AliasChoices()":
        return next(filter(None, map(_spelled, given.positional)), None)
    return text_of(given.at(0) if last_name(alias) == "AliasPath()" and len(given.positional) == 1 else alias)


def _settings(vm: Machine, holder: Value | None) -> Options:
    if not isinstance(holder, Class):
        return {one.name: one.value for one in entries_of(vm, holder or NONE)}
    names = ("alias_generator", "extra", "fields", "min_anystr_length", "max_anystr_length")
    found = {name: classes.find(vm, classes.ancestry(vm, holder), name, holder) for name in names}
    return {name: value for name, value in found.items() if value}


def _is_public(name: str) -> bool:
    return name == "__root__" or not (name.startswith("_") or name == "model_config")


def _inherited_fields(session: Session, base: Value, at: ir.Site | None) -> list[Field]:
    if isinstance(base, Created):
        return fields_of(session, base)
    path = name_of(base_of(base))
    argument = base.arguments[0] if isinstance(base, Applied) and base.arguments else Library("typing.Any")
    if path.endswith(".RootModel"):
        return [Field("root", argument, {}, at)]
    return [
        Field(name, substituted(declared, {library.ARGUMENT: argument}), options, at)
        for name, declared, options in library.base_model(path) or ()
    ]


def _created_fields(vm: Machine, cls: Created) -> Iterator[Field]:
    for name, given in cls.given.named.items():
        if _is_public(name):
            pair = given.items if isinstance(given, Seq) and len(given.items) == 2 else None
            declared = unquoted(vm, pair[0] if pair else given)
            options = with_default(take_apart(vm, declared).notes, pair[1] if pair else None)
            yield Field(name, declared, options, cls.at)


def _as_first_version(vm: Machine, field: Field, is_bare: bool) -> Field:
    """There, a field that may be None need not be sent, and one whose default is None may be None."""
    form, options = take_apart(vm, field.type), field.options
    is_unset = is_bare or not options.keys() & {"default", "default_factory"}
    if is_unset and (form.is_optional or form.name == "typing.Any"):
        options = options | {"default": NONE}
    declared = Applied(_OPTIONAL, (field.type,)) if is_none(options.get("default")) else field.type
    return field._replace(type=declared, options=options)


def _bare_fields(vm: Machine, cls: Class) -> Iterator[Field]:
    """Pydantic 1 takes a field's type from its default, where it has no annotation."""
    for owner in reversed(owners_of(vm, cls)):
        for node in statements_of(vm, owner.node.at.path, owner.node.body):
            match node:
                case ir.Assign(ir.Name(name), at=ir.Site() as at) if _is_public(name):
                    value = vm.read(owner, name)
                    if isinstance(value, Const | Seq) or is_field(value):
                        options = with_default((), value)
                        default = options.get("default")
                        kind = type(default.value).__name__ if isinstance(default, Const) else ""
                        yield Field(name, Library("list" if isinstance(default, Seq) else kind), options, at)
