"""The Spec: what a backend offers, with the confidence and the source lines of each fact."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

SCHEMA_VERSION = "1.0"

JsonSchema = dict[str, Any]
Priority = Literal["MUST", "SHOULD", "DONT"]
Protocol = Literal["graphql", "grpc", "websocket", "http"]
Resolution = Literal["static", "derived", "conditional"]
Role = Literal["registration", "prefix", "mount", "constant", "condition", "app"]
Tier = Literal["skipped", "listed", "parsed", "evaluated"]


class Node(BaseModel):
    """Fields that this version does not know are kept, so that no reader loses what a later one wrote."""

    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, extra="allow", frozen=True, defer_build=True
    )


class Provenance(Node):
    """One line that contributed to a fact. Paths are relative to the scanned folder, and lines start at 1."""

    origin: str = "scanned"
    extractor: str | None = None
    role: Role | None = None
    file: str | None = None
    line: int | None = None


class Service(Node):
    name: str
    root: str = "."
    frameworks: list[str] = []
    provenance: list[Provenance] = []


class Parameter(Node):
    name: str
    location: Literal["path", "query", "header", "cookie"] = Field(alias="in")
    required: bool = False
    json_schema: JsonSchema = Field(default={}, alias="schema")


class Handler(Node):
    """The function that answers. An inline function has no name, and so no id."""

    id: str | None = None
    name: str | None = None
    file: str | None = None
    line: int | None = None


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
    resolution: Resolution = "static"
    conditions: list[str] = []
    assumptions: list[str] = []
    hidden: bool = False
    parameters: list[Parameter] = []
    handler: Handler | None = None
    middleware: list[Middleware] = []
    confidence: float = Field(default=1.0, ge=0, le=1)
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
    entities: list[dict[str, Any]] = []
    operations: list[dict[str, Any]] = []
    schemas: dict[str, JsonSchema] = {}
    unresolved: list[Surface] = []
    unmounted: list[Surface] = []
    opaque: list[OpaqueSurface] = []
    files: list[SourceFile] = []

    def to_data(self) -> dict[str, Any]:
        """Return the Spec as it is stored: camel-case keys, in a fixed order, and no nulls."""
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)
