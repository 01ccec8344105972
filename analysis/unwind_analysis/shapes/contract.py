"""What one endpoint takes, returns and requires."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from unwind_analysis import ir
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Schema
from unwind_model.spec import AuthLevel, ParameterLocation

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
TEXT = "text/plain"
HTML = "text/html"
# The status of a response whose code is computed at run time.
UNKNOWN_STATUS = "default"

# A form's fields are properties of the body, as in OpenAPI.
Location = Literal[ParameterLocation, "body"]


class Parameter(NamedTuple):
    name: str
    location: ParameterLocation
    schema: Schema
    is_required: bool
    evidence: Evidence


class Body(NamedTuple):
    schema: Schema
    media_type: str
    is_required: bool
    evidence: Evidence


class Response(NamedTuple):
    """`evidence` is for the shape, if there is one. `sites` are where the status is set or raised."""

    status: str
    schema: Schema
    media_type: str | None
    evidence: Evidence
    sites: tuple[ir.Site, ...]


class Scheme(NamedTuple):
    """How a client proves who it is. An API key, of which a session's cookie is one, has a place."""

    kind: Literal["bearer", "basic", "digest", "apiKey", "oauth2", "openIdConnect", "unknown"]
    location: Literal["header", "query", "cookie"] | None = None
    name: str | None = None
    # Where a token is got, for OAuth 2 and OpenID Connect.
    url: str | None = None


BEARER = Scheme("bearer")
BASIC = Scheme("basic")
UNKNOWN_SCHEME = Scheme("unknown")


class Guard(NamedTuple):
    """One step that decides who may call. Any one of its `schemes` will do."""

    name: str
    level: AuthLevel
    schemes: tuple[Scheme, ...]
    scopes: tuple[str, ...]
    roles: tuple[str, ...]
    is_conditional: bool
    evidence: Evidence


class RateLimit(NamedTuple):
    name: str
    requests: int | None
    seconds: float | None
    evidence: Evidence


class Conflict(NamedTuple):
    """Two sources disagree about `subject`. Each claim is in words, and the one that is kept comes first."""

    subject: str
    kept: tuple[str, Evidence]
    dropped: tuple[str, Evidence]


@dataclass(frozen=True, slots=True, weakref_slot=True, eq=False)
class Contract:
    """`partial` are the parts of the request that code which was not followed may read more of.

    `touched` are the declarations, entities among them, that its code uses. Unless it `is_followed`, the
    request passes a link that is not understood.
    """

    parameters: tuple[Parameter, ...] = ()
    body: Body | None = None
    responses: tuple[Response, ...] = ()
    auth: AuthLevel = "unknown"
    guards: tuple[Guard, ...] = ()
    rate_limits: tuple[RateLimit, ...] = ()
    conflicts: tuple[Conflict, ...] = ()
    partial: tuple[Location, ...] = ()
    touched: frozenset[ir.Site] = frozenset()
    is_followed: bool = True

    def schemas(self) -> Iterator[Schema]:
        yield from (one.schema for one in self.parameters)
        yield from [self.body.schema] if self.body else []
        yield from (one.schema for one in self.responses)
