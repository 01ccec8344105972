"""The types and the base models that Pydantic and the libraries around it bring."""

import re
from collections.abc import Callable
from typing import NamedTuple

from unwind_analysis.evaluate.values import NONE, TRUE, Applied, Const, Library, Value
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.schemas import Schema
from unwind_analysis.typings.python.annotations import SCALARS, text
from unwind_analysis.validators.python.pydantic.options import PACKAGES

_SIGNS = {
    "Positive": "exclusiveMinimum",
    "Negative": "exclusiveMaximum",
    "NonNegative": "minimum",
    "NonPositive": "maximum",
}
_TYPES: dict[str, Schema] = {
    **{f"{sign}Int": {**schemas.INTEGER, keyword: 0} for sign, keyword in _SIGNS.items()},
    **{f"{sign}Float": {**schemas.NUMBER, keyword: 0} for sign, keyword in _SIGNS.items()},
    **{f"Strict{name.title()}": SCALARS[name] for name in ("str", "int", "float", "bool", "bytes")},
    **{f"UUID{version}": SCALARS["uuid.UUID"] for version in "1345678"},
    **{f"{when}Date": SCALARS["datetime.date"] for when in ("Past", "Future")},
    **{f"{when}Datetime": schemas.DATE_TIME for when in ("Past", "Future", "Aware", "Naive")},
    **dict.fromkeys(("FilePath", "DirectoryPath", "NewPath", "NameEmail", "Base64Str"), schemas.STRING),
    **dict.fromkeys(("IPvAnyAddress", "IPvAnyNetwork", "IPvAnyInterface", "SecretBytes"), schemas.STRING),
    "FiniteFloat": schemas.NUMBER,
    "EmailStr": text("email"),
    "SecretStr": text("password"),
}
_OTHERS: dict[str, Schema] = {
    **{f"{home}.UploadFile": schemas.BINARY for home in ("fastapi", "fastapi.datastructures")},
    "starlette.datastructures.UploadFile": schemas.BINARY,
    **dict.fromkeys(("pendulum.DateTime", "pydantic_extra_types.pendulum_dt.DateTime"), schemas.DATE_TIME),
    **dict.fromkeys(("beanie.PydanticObjectId", "odmantic.ObjectId"), schemas.STRING),
}
# The type that each of `conint(…)` and its kin constrains.
CONSTRAINED = {
    **{f"con{name}()": name for name in ("int", "float", "str", "bytes", "list", "set", "frozenset")},
    "condecimal()": "decimal.Decimal",
    "condate()": "datetime.date",
}


class Inherited(NamedTuple):
    name: str
    type: Value
    options: dict[str, Value]


# Stands for a base model's first type argument.
ARGUMENT = Library("typing.TypeVar()")
_STR, _INT, _BOOL, _EMAIL = map(Library, ("str", "int", "bool", "pydantic.EmailStr"))
_FLAGS = {"is_active": TRUE, "is_superuser": Const(False), "is_verified": Const(False)}


def _optional(name: str, declared: Value, default: Value = NONE) -> Inherited:
    return Inherited(name, Applied(Library("typing.Optional"), (declared,)), {"default": default})


def _page(*counts: str) -> list[Inherited]:
    items = Inherited("items", Applied(Library("list"), (ARGUMENT,)), {})
    return [items, *(Inherited(name, _INT, {}) for name in ("total", *counts))]


def _count(name: str, default: int, **bounds: int) -> Inherited:
    return Inherited(name, _INT, {key: Const(one) for key, one in (bounds | {"default": default}).items()})


_UTILITIES = ("fastapi_utils", "fastapi_restful")
# By package and class, whichever of its modules they are imported from.
_BASE_MODELS: dict[tuple[str, str], list[Inherited]] = {
    ("fastapi_users", "CreateUpdateDictModel"): [],
    ("fastapi_users", "BaseUser"): [
        Inherited("id", ARGUMENT, {}),
        Inherited("email", _EMAIL, {}),
        *(Inherited(name, _BOOL, {"default": default}) for name, default in _FLAGS.items()),
    ],
    ("fastapi_users", "BaseUserCreate"): [
        Inherited("email", _EMAIL, {}),
        Inherited("password", _STR, {}),
        *(_optional(name, _BOOL, default) for name, default in _FLAGS.items()),
    ],
    ("fastapi_users", "BaseUserUpdate"): [
        _optional("password", _STR),
        _optional("email", _EMAIL),
        *(_optional(name, _BOOL) for name in _FLAGS),
    ],
    ("fastapi_pagination", "Page"): _page("page", "size", "pages"),
    ("fastapi_pagination", "LimitOffsetPage"): _page("limit", "offset"),
    ("fastapi_pagination", "Params"): [_count("page", 1, ge=1), _count("size", 50, ge=1, le=100)],
    ("fastapi_pagination", "LimitOffsetParams"): [
        _count("limit", 50, ge=1, le=100),
        _count("offset", 0, ge=0),
    ],
    ("fastapi_pagination", "CursorPage"): [
        *_page(),
        *(
            _optional(name, _STR)
            for name in ("current_page", "current_page_backwards", "previous_page", "next_page")
        ),
    ],
    ("fastapi_pagination", "CursorParams"): [_optional("cursor", _STR), _count("size", 50, ge=0, le=100)],
    ("fastapi_filter", "Filter"): [],
    ("beanie", "Document"): [
        Inherited("id", _optional("", _STR).type, {"default": NONE, "alias": Const("_id")})
    ],
    ("fastapi_camelcase", "CamelModel"): [],
    **{(package, "APIModel"): [] for package in _UTILITIES},
    **{(package, "APIMessage"): [Inherited("detail", _STR, {})] for package in _UTILITIES},
    ("fastapi", "HTTPBasicCredentials"): [Inherited(name, _STR, {}) for name in ("username", "password")],
    ("ninja", "Schema"): [],
}
_OWN_BASES = ("BaseModel", "RootModel", "GenericModel", "BaseSettings", "SQLModel")


def type_named(path: str) -> Schema | None:
    name = path.rpartition(".")[2]
    if not path.startswith(PACKAGES):
        return _OTHERS.get(path)
    return text("uri") if name.endswith(("Url", "Dsn")) else _TYPES.get(name)


def base_model(path: str) -> list[Inherited] | None:
    """Return the fields of a library's model, or None for any other path."""
    name = path.rpartition(".")[2]
    if path.startswith(PACKAGES):
        return [] if name in _OWN_BASES else None
    found = _BASE_MODELS.get((path.partition(".")[0], name))
    has_links = path.startswith("fastapi_pagination.links")
    return [*found, Inherited("links", Library("dict"), {})] if found and has_links else found


def _to_pascal(name: str) -> str:
    return re.sub(r"([0-9A-Za-z])_(?=[0-9A-Z])", r"\1", name.title())


def _to_camel(name: str) -> str:
    if re.fullmatch(r"[a-z]+[A-Za-z0-9]*", name) and not re.search(r"\d[a-z]", name):
        return name
    return re.sub(r"^_*[A-Z]", lambda start: start[0].lower(), _to_pascal(name))


def _to_snake(name: str) -> str:
    edge = r"(?<=[A-Z])(?=[A-Z][a-z])|(?<=[a-z0-9])(?=[A-Z])|(?<=[a-z])(?=[0-9])"
    return re.sub(edge, "_", name).replace("-", "_").lower()


def _camelize(name: str) -> str:
    return re.sub(r"(?<=[^_-])[_-]+([^_-])", lambda edge: edge[1].upper(), name)


NAMERS: dict[str, Callable[[str], str]] = {
    "pydantic.alias_generators.to_camel": _to_camel,
    "pydantic.alias_generators.to_pascal": _to_pascal,
    "pydantic.alias_generators.to_snake": _to_snake,
    **dict.fromkeys(("humps.camelize", "humps.main.camelize", "humps.camel.case"), _camelize),
    **dict.fromkeys(("stringcase.camelcase", "fastapi_camelcase.camelize"), _camelize),
    "str.upper": str.upper,
    "str.lower": str.lower,
}
