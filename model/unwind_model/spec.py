"""The Spec: what a backend offers, with the confidence and the source lines of each fact."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

SCHEMA_VERSION = "1.0"
CHECKSUM_KEY = "x-unwind-checksum"
# In a Spec that is shared without its quoted code: from each node's digest as it is to the one that it had.
DIGESTS_KEY = "x-unwind-digests"
# A `$ref` is this and the name of one of the Spec's `schemas`.
SCHEMA_PREFIX = "#/schemas/"
# What people say of a node, and its history. No scan gives these, apart from an endpoint's default priority.
CURATED_KEYS = ("priority", "rationale", "verdict", "confirmations", "aliases")

JsonSchema = dict[str, Any]
AuthLevel = Literal["required", "optional", "none", "unknown"]
Decision = Literal["keep", "drop", "fix-in-rebuild"]
EvidenceKind = Literal["validator", "framework", "orm", "type", "evaluation", "serializer", "model", "usage"]
FieldType = Literal[
    "string",
    "text",
    "integer",
    "bigint",
    "float",
    "decimal",
    "boolean",
    "date",
    "time",
    "datetime",
    "duration",
    "uuid",
    "objectid",
    "json",
    "binary",
    "enum",
    "unknown",
]
Generator = Literal["autoincrement", "uuid", "cuid", "ulid", "objectid", "now", "updated", "custom", "none"]
ParameterLocation = Literal["path", "query", "header", "cookie"]
ReferentialAction = Literal["cascade", "restrict", "set null", "set default", "no action"]
RelationshipKind = Literal["belongsTo", "hasOne", "hasMany", "manyToMany"]
Priority = Literal["MUST", "SHOULD", "DONT"]
Protocol = Literal["graphql", "grpc", "websocket", "http"]
Resolution = Literal["static", "derived", "conditional"]
Role = Literal["registration", "prefix", "mount", "constant", "condition", "app"]
Tier = Literal["skipped", "listed", "parsed", "evaluated"]
WitnessKind = Literal["test", "har", "opentelemetry", "observed", "docs"]


class Node(BaseModel):
    """Fields that this version does not know are kept, so that no reader loses what a later one wrote."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        coerce_numbers_to_str=True,
        extra="allow",
        frozen=True,
        defer_build=True,
    )


class Provenance(Node):
    """One line that contributed to a fact. Paths are relative to the scanned folder, and lines start at 1."""

    origin: str = "scanned"
    extractor: str | None = None
    role: Role | None = None
    file: str | None = None
    line: int | None = None
    # When a person said it.
    date: str | None = None


class Witness(Node):
    """A test's request, a recording of traffic or a block in the docs, that bears a fact out."""

    kind: WitnessKind
    file: str
    line: int | None = None


class Test(Node):
    """`status` is what it asserts: a code, or a class such as `2XX`."""

    name: str
    file: str
    line: int
    status: str | None = None


class Verdict(Node):
    """What a rebuild should do with a node. `former_priority` is the one that the verdict replaced."""

    decision: Decision
    reason: str = ""
    former_priority: Priority | None = None
    provenance: list[Provenance] = []


class Confirmation(Node):
    """A person has checked `subject`. It holds for as long as the fact has this `digest`."""

    id: str | None = None
    subject: str
    digest: str
    reason: str = ""
    provenance: list[Provenance] = []


class ReadinessPart(Node):
    name: str
    weight: int
    score: int


class Readiness(Node):
    """How well an agent could call a service. Scores run from 0 to 100, over `graded` of its `endpoints`."""

    grade: str
    score: int
    graded: int
    endpoints: int
    parts: list[ReadinessPart] = []
    next_step: str | None = None


class Service(Node):
    name: str
    root: str = "."
    frameworks: list[str] = []
    readiness: Readiness | None = None
    provenance: list[Provenance] = []


class Fact(Node):
    confidence: float = Field(default=1.0, ge=0, le=1)
    evidence: EvidenceKind | None = None
    provenance: list[Provenance] = []
    witnesses: list[Witness] | None = None


class Parameter(Fact):
    name: str
    location: ParameterLocation = Field(alias="in")
    required: bool = False
    json_schema: JsonSchema = Field(default={}, alias="schema")


class Payload(Fact):
    """What there is to say of a request's body or of a response, beside its schema."""

    media_type: str | None = None
    required: bool | None = None


class Scheme(Node):
    type: Literal["bearer", "basic", "digest", "apiKey", "oauth2", "openIdConnect", "unknown"]
    location: Literal["header", "query", "cookie"] | None = Field(default=None, alias="in")
    name: str | None = None
    url: str | None = None


class Guard(Fact):
    """Any one of `schemes` will do."""

    name: str
    auth: AuthLevel
    schemes: list[Scheme] = []
    scopes: list[str] = []
    roles: list[str] = []
    conditional: bool = False


class RateLimit(Fact):
    name: str
    requests: int | None = None
    seconds: int | float | None = None


class Claim(Fact):
    claim: str


class Conflict(Node):
    """Two sources disagree. The Spec follows the one that is `kept`."""

    subject: str
    kept: Claim
    dropped: Claim


class Handler(Node):
    """The function that answers. An inline function has no name, and so no id."""

    id: str | None = None
    name: str | None = None
    file: str | None = None
    line: int | None = None


class Handling(Node):
    """What the handler does: one `action` on one `entity`, or else an `operation`. Both go by their ids.

    Without an operation, its `steps` are here. `bindings` say what its parameters stand for.
    """

    kind: Literal["accessor", "crud", "sequence", "custom"]
    operation: str | None = None
    action: str | None = None
    entity: str | None = None
    bindings: dict[str, str] | None = None
    # They are `flows.Step`s, as plain data. A scan replaces them whole.
    steps: list[Any] | None = None
    unshown: list[str] | None = None


class Middleware(Node):
    name: str
    conditional: bool = False
    file: str | None = None
    line: int | None = None


class Endpoint(Node):
    id: str
    service: str | None = None
    method: str
    path: str
    priority: Priority = "MUST"
    rationale: str | None = None
    verdict: Verdict | None = None
    confirmations: list[Confirmation] | None = None
    # Its former ids.
    aliases: list[str] | None = None
    resolution: Resolution = "static"
    conditions: list[str] = []
    assumptions: list[str] = []
    hidden: bool = False
    parameters: list[Parameter] = []
    request: JsonSchema | None = None
    request_details: Payload | None = None
    responses: dict[str, JsonSchema] = {}
    response_details: dict[str, Payload] = {}
    auth: AuthLevel = "unknown"
    guards: list[Guard] = []
    rate_limits: list[RateLimit] = []
    conflicts: list[Conflict] = []
    # The parts of the request that may have more fields than are listed.
    partial: list[Literal[ParameterLocation, "body"]] = []
    # The ids of the entities that its code uses.
    entities: list[str] = []
    handler: Handler | None = None
    handling: Handling | None = None
    # What a scan can say of it in an operation's shape, as plain data. A scan replaces it whole.
    contract: Any = None
    middleware: list[Middleware] = []
    tested_by: list[Test] | None = None
    confidence: float = Field(default=1.0, ge=0, le=1)
    provenance: list[Provenance] = []
    witnesses: list[Witness] | None = None


class EntityField(Fact):
    """`type` is a `FieldType` or `ref(TABLE)`, with `[]` for a list. A reference's own type is `key_type`."""

    name: str
    column: str | None = None
    type: str = "unknown"
    key_type: FieldType | None = None
    nullable: bool = False
    primary: bool = False
    unique: bool = False
    default: Any = None
    default_expression: str | None = None
    generated: Generator | None = None
    max_length: int | None = None
    values: list[str | int] | None = None
    priority: Priority | None = None
    rationale: str | None = None
    verdict: Verdict | None = None


class Relationship(Node):
    name: str
    kind: RelationshipKind
    target: str
    columns: list[str] = []
    through: str | None = None
    on_delete: ReferentialAction | None = None
    on_update: ReferentialAction | None = None
    provenance: list[Provenance] = []


class Transition(Node):
    """With no `sources`, no guard was found."""

    sources: list[str] = []
    target: str
    action: str | None = None
    provenance: list[Provenance] = []


class Lifecycle(Node):
    field: str
    states: list[str]
    initial: str | None = None
    transitions: list[Transition] = []


class Entity(Fact):
    id: str
    name: str
    table: str | None = None
    priority: Priority | None = None
    rationale: str | None = None
    verdict: Verdict | None = None
    confirmations: list[Confirmation] | None = None
    # Its former ids.
    aliases: list[str] | None = None
    component: str | None = None
    join_table: bool = False
    fields: list[EntityField] = []
    uniques: list[list[str]] = []
    # Its CHECK constraints, as plain data. A scan replaces them whole.
    checks: Any = None
    relationships: list[Relationship] = []
    lifecycles: list[Lifecycle] = []


class Component(Node):
    """A group of entities, by their ids."""

    name: str
    basis: Literal["package", "clustering"] = "package"
    entities: list[str] = []


class Event(Node):
    """A job that the code queues, or an event that it emits."""

    name: str
    kind: Literal["event", "job"] = "event"
    provenance: list[Provenance] = []


class ConfigKey(Node):
    """A setting that the code reads. Its `default` is an expression."""

    name: str
    default: str | None = None
    provenance: list[Provenance] = []


class Surface(Node):
    """A registration that gave no endpoint. In `path`, `{?}` stands for what is not known."""

    service: str | None = None
    method: str | None = None
    path: str
    reason: str
    provenance: list[Provenance] = []


class OpaqueSurface(Node):
    """What is served but not read: another protocol, or `http` through a framework with no model."""

    protocol: Protocol
    library: str
    provenance: list[Provenance] = []


class SourceFile(Node):
    path: str
    tier: Tier
    problems: list[str] = []


class Spec(Node):
    schema_version: str = SCHEMA_VERSION
    services: list[Service] = []
    endpoints: list[Endpoint] = []
    entities: list[Entity] = []
    components: list[Component] = []
    operations: list[dict[str, Any]] = []
    events: list[Event] = []
    config_keys: list[ConfigKey] = []
    schemas: dict[str, JsonSchema] = {}
    unresolved: list[Surface] = []
    unmounted: list[Surface] = []
    opaque: list[OpaqueSurface] = []
    files: list[SourceFile] = []
    # The keys above that are empty because they were not worked out.
    omitted: list[str] | None = None
    confirmations: list[Confirmation] | None = None
    # What people wrote of nodes that are not listed above, in the shape of a Spec.
    set_aside: dict[str, Any] | None = None

    def to_data(self) -> dict[str, Any]:
        """Return the Spec as it is stored: camel-case keys, in a fixed order, and no nulls."""
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)
