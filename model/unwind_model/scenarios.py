"""The files of a scenario folder: scenarios, `parity.yaml` and goldens. Editors show the descriptions."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)
from pydantic.alias_generators import to_camel

from unwind_model.spec import Priority

ANONYMOUS = "anonymous"

Scalar = str | bool | int | float
Source = Literal["generated", "legacy-test", "grill", "traffic", "interview", "expert"]


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _upper(value: Any) -> Any:
    return value.strip().upper().replace("'", "") if isinstance(value, str) else value


def _named(value: Any) -> Any:
    return {"as": value} if isinstance(value, str) else value


def _status(value: Any) -> Any:
    return int(value) if isinstance(value, str) and value.isdecimal() else _upper(value)


Code = Annotated[int, Field(ge=100, le=599)]
Status = Annotated[Code | Literal["2XX", "3XX", "4XX", "5XX"], BeforeValidator(_status)]
Statuses = Annotated[list[Status], BeforeValidator(_listed, json_schema_input_type=Status | list[Status])]
Texts = Annotated[list[str], BeforeValidator(_listed, json_schema_input_type=str | list[str])]


class Written(BaseModel):
    """People write these files, so a key that is not known is a slip."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        coerce_numbers_to_str=True,
        extra="forbid",
        frozen=True,
        defer_build=True,
        use_attribute_docstrings=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _drop_empty_keys(cls, data: Any) -> Any:
        """A key with no value is as good as left out, but `json: null` is a body."""
        if not isinstance(data, dict):
            return data
        return {key: value for key, value in data.items() if value is not None or key == "json"}

    def to_data(self) -> dict[str, Any]:
        """Return what was given, under the keys of the file."""
        return self.model_dump(mode="json", by_alias=True, exclude_unset=True)

    def replacing(self, **keys: Any) -> Self:
        """The keys are those of the file."""
        return self.model_validate(self.to_data() | keys)


class Driven(Written):
    """A key that is not known names a driver that Unwind lacks."""

    model_config = ConfigDict(extra="allow")


class Basic(Written):
    user: str
    password: str = ""


class Credentials(Written):
    headers: dict[str, Scalar] = {}
    query: dict[str, Scalar | list[Scalar]] = {}
    bearer: str | None = None
    """A token for the header `Authorization: Bearer`."""
    basic: Basic | None = None


class Upload(Written):
    name: str = "file"
    text: str = ""
    type: str = "text/plain"


class Http(Credentials):
    method: Annotated[str, BeforeValidator(_upper), Field(pattern=r"^[A-Za-z][A-Za-z_-]*$")] = "GET"
    path: str
    """It starts with a slash, and is added to the base URL."""
    body: Any = Field(default=None, alias="json")
    form: dict[str, Scalar | list[Scalar]] | None = None
    files: dict[str, Upload] | None = None
    text: str | None = None
    """A body that is sent as it is."""
    follow: bool = False
    """Follow redirects that stay on the service."""

    @property
    def has_json(self) -> bool:
        return "body" in self.model_fields_set

    @model_serializer(mode="wrap")
    def _address_first(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        data: dict[str, Any] = dump(self)
        return {key: data[key] for key in ("method", "path") if key in data} | data

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.path.startswith(("/", "${")) or self.path.startswith("//"):
            raise ValueError("needs a path that starts with one slash; the host comes from --base-url")
        if self.has_json + (self.text is not None) + (self.form is not None or self.files is not None) > 1:
            raise ValueError("may have only one of json, text and form")
        return self


class When(Driven):
    http: Http | None = None


class TableCheck(Written):
    where: dict[str, Scalar | None] = {}
    """Only the rows with these values."""
    count: int | Annotated[str, Field(pattern=r"^[+-]\d+$")] | None = None
    """How many rows there are or, with a sign, how many more than before the step."""
    rows: list[dict[str, Any]] = []
    """Each must match a row of its own."""


TableChecks = Annotated[
    list[TableCheck], BeforeValidator(_listed, json_schema_input_type=TableCheck | list[TableCheck])
]


class Then(Driven):
    status: Statuses = []
    headers: dict[str, Scalar] = {}
    body: Any = Field(default=None, alias="json")
    """A pattern. An object may have more keys, unless `exact` is set."""
    text: str | None = None
    exact: bool = False
    db: dict[str, TableChecks] = {}

    @property
    def has_json(self) -> bool:
        return "body" in self.model_fields_set


class Scrub(Written):
    """Places in a response, such as `$.items[*].id`. A bare name is that key at any depth."""

    ids: Texts = []
    """Any number or text will do."""
    times: Texts = []
    """Any time will do, however it is spelled."""
    tokens: Texts = []
    """Any text will do, and none is stored or printed."""
    unordered: Texts = []
    """Lists whose order does not count."""
    shared: Texts = []
    """Lists that also hold what others made. Only the scenario's own items are compared in full."""
    shapes: Texts = []
    """Only keys and types are compared."""
    ignore: Texts = []
    """Not compared, and may be absent."""
    keep: Texts = []
    """Recorded as it is, though it looks like an id or a time."""

    def joined(self, other: "Scrub") -> "Scrub":
        return Scrub.model_validate({kind: [*own, *getattr(other, kind)] for kind, own in self})


class ErrorRule(Written):
    status: Statuses = []
    """The legacy statuses that the rule is for. By default, every error."""
    body: Any = Field(default=None, alias="json")
    """The rebuild's body, in which `${legacy.KEY}` is a part of the old one. Without it, any will do."""


class Mapping(Written):
    """How the rebuild is meant to differ."""

    statuses: dict[Code, Statuses] = {}
    """What the rebuild may answer in place of a legacy status."""
    errors: list[ErrorRule] = []
    """The first rule that fits gives an error's body."""
    casing: Literal["camel", "snake"] | None = None
    """How the rebuild spells fields and query parameters."""
    fields: dict[str, str] = {}
    """The new name of a field. It wins over `casing`."""
    paths: dict[str, str] = {}
    """The new start of a path."""

    def over(self, other: "Mapping") -> "Mapping":
        tables = {key: getattr(other, key) | getattr(self, key) for key in ("statuses", "fields", "paths")}
        rest = {"errors": [*self.errors, *other.errors], "casing": self.casing or other.casing}
        return self.model_copy(update=tables | rest)


class Step(Written):
    name: str | None = None
    identity: str | None = Field(default=None, alias="as")
    """An identity of parity.yaml, or `anonymous`. By default, the scenario's own."""
    when: When | None = None
    then: Then | None = None
    capture: dict[str, str] = {}
    """Values for later steps, each from a place such as `$.id`, `header.location`, `cookie.sid` or `text`."""
    scrub: Scrub = Scrub()

    @property
    def request(self) -> Http | None:
        return self.when.http if self.when else None


class Auth(Written):
    """Its other keys are values of the identity."""

    model_config = ConfigDict(extra="allow")

    identity: str = Field(alias="as")


class Given(Driven):
    auth: Annotated[Auth, BeforeValidator(_named, json_schema_input_type=str | Auth)] | None = None
    """Who calls: an identity of parity.yaml."""
    db: dict[str, list[dict[str, Any]]] = {}
    """Rows to write first, by table. With `$as: NAME`, a row's columns are `${NAME.COLUMN}`."""
    values: dict[str, Any] = {}


class Scenario(Written):
    format_version: Literal[1] = 1
    id: str = Field(min_length=1)
    description: str | None = None
    covers: Texts = []
    """The ids of the Spec's nodes that it exercises."""
    priority: Annotated[Priority, BeforeValidator(_upper)] = "MUST"
    source: Source = "expert"
    origin: str | None = None
    """The test or the document that it was made from."""
    given: Given = Given()
    when: When | None = None
    then: Then | None = None
    steps: list[Step] = []
    """Several steps, in place of `when` and `then`."""
    record: bool = False
    """Hold the rebuild to what the legacy service answered."""
    scrub: Scrub = Scrub()
    mapping: Mapping = Mapping()

    @property
    def all_steps(self) -> list[Step]:
        return self.steps or [Step(when=self.when, then=self.then)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.steps and (self.when or self.then):
            raise ValueError("has steps, so its when and then belong into one of them")
        if not (self.steps or self.when or self.then):
            raise ValueError("needs a when, or steps")
        return self


class Identity(Credentials):
    values: dict[str, Any] = {}
    steps: list[Step] = []
    """They sign up or sign in, before each scenario that has this identity."""


class Settings(Written):
    format_version: Literal[1] = 1
    values: dict[str, Any] = {}
    identities: dict[str, Identity] = {}
    headers: Texts = []
    """Headers to record, beside Content-Type and Location."""
    scrub: Scrub = Scrub()
    mapping: Mapping = Mapping()


class GoldenStep(Written):
    """One that `contradicts` its step's `then` stands in for it."""

    request: str = ""
    then: Then = Then()
    contradicts: bool = False


class Golden(Written):
    """`digest` is of the requests. Where it is not `complete`, the service refused to go on."""

    format_version: Literal[1] = 1
    scenario: str
    digest: str
    complete: bool = True
    steps: list[GoldenStep]
