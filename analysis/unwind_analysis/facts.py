"""What the engine knows of a workspace, with positions. All of it is immutable."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from unwind_analysis.config import Remedy
from unwind_analysis.evaluate.values import GAP
from unwind_analysis.routing import templates
from unwind_analysis.routing.linker import LinkedRoute
from unwind_analysis.routing.records import ANY
from unwind_analysis.text import Span

if TYPE_CHECKING:
    from unwind_model.findings import Severity
    from unwind_model.spec import Protocol, Resolution, Role


class Service(NamedTuple):
    """`reason` says why it is a service of its own, under this name."""

    name: str
    root: str
    frameworks: tuple[str, ...]
    span: Span
    reason: str


class Step(NamedTuple):
    """A place that contributed to a route, and what it contributed."""

    role: Role
    span: Span
    detail: str


class Function(NamedTuple):
    """A handler or a middleware. `definition` is its name there, and `mention` is where it is passed."""

    name: str | None
    definition: Span | None = None
    mention: Span | None = None
    is_method: bool = False
    is_conditional: bool = False


class Registration(NamedTuple):
    """A call such as `router.get("/:id", …)`. `path` is the argument, and `written` its value."""

    call: Span
    name: Span
    receiver: Span | None
    path: Span | None
    written: str

    @property
    def head(self) -> Span:
        """From the method's name to the end of the path."""
        return self.name._replace(end=max(self.name.end, self.path.end if self.path else 0))

    @property
    def own_part(self) -> Span:
        """In a chain of calls, each call's own part starts at its name."""
        return self.call._replace(start=self.name.start)

    @property
    def focus(self) -> Span:
        return self.path if self.path and self.path.start > self.name.start else self.name


@dataclass(frozen=True, slots=True)
class Route:
    """One method and full path, from one registration and one chain of mounts.

    `base` is the path of its router, and `app_base` that of the innermost application around it. `layers`
    are the frameworks of the routers on its way, from the application's to its own.
    """

    service: str
    framework: str
    method: str
    template: str
    base: str
    app_base: str
    registration: Registration
    handler: Function
    middleware: tuple[Function, ...]
    resolution: Resolution
    confidence: float
    conditions: tuple[str, ...]
    assumptions: tuple[str, ...]
    patterns: tuple[tuple[str, str], ...]
    is_hidden: bool
    steps: tuple[Step, ...]
    layers: tuple[str, ...]
    linked: LinkedRoute = field(compare=False, repr=False)

    @property
    def path(self) -> str:
        return templates.display(self.template)

    @property
    def title(self) -> str:
        return f"{self.method} {self.path}"

    @property
    def file(self) -> str:
        return self.registration.call.path


@dataclass(frozen=True, slots=True)
class Surface:
    """A registration that gave no endpoint. `covers` are the methods and templates that it may serve."""

    kind: Literal["unresolved", "unmounted"]
    service: str | None
    methods: tuple[str, ...]
    template: str
    reason: str
    registration: Registration
    covers: tuple[tuple[str, str], ...]
    remedy: Remedy | None

    @property
    def title(self) -> str:
        is_one_path = self.covers == ((ANY, self.template),) and not self.template.endswith(GAP)
        unknown = "Unknown methods of" if is_one_path or self.kind == "unmounted" else "Everything under"
        return f"{', '.join(self.methods) or unknown} {templates.display(self.template) or '/'}"


class Opaque(NamedTuple):
    """`host` is the framework whose applications may load it from outside their own folders."""

    protocol: Protocol
    library: str
    span: Span
    host: str | None

    @property
    def title(self) -> str:
        names = {"graphql": "GraphQL", "grpc": "gRPC", "websocket": "WebSocket", "http": "Routes"}
        return f"{names[self.protocol]} ({self.library})"

    @property
    def reason(self) -> str:
        return (
            f"Unwind has no model of {self.library}"
            if self.protocol == "http"
            else "Unwind does not read this protocol"
        )


class Conflict(NamedTuple):
    """No request reaches `route`, because `winner` takes them all."""

    is_duplicate: bool
    route: Route
    winner: Route


class Detection(NamedTuple):
    """Why a framework's model was used, or was not."""

    framework: str
    is_active: bool
    reason: str


class MountPoint(NamedTuple):
    """A router as it is reached in a service: the path it serves, where it is made, and its last mount."""

    service: str
    framework: str
    base: str
    call: Span
    last_mount: Registration | None


@dataclass(frozen=True, slots=True)
class Routing:
    """`used_paths` are each service's paths with middleware or a foreign application on them."""

    services: tuple[Service, ...] = ()
    routes: tuple[Route, ...] = ()
    surfaces: tuple[Surface, ...] = ()
    mount_points: tuple[MountPoint, ...] = ()
    used_paths: tuple[tuple[str, str], ...] = ()
    conflicts: tuple[Conflict, ...] = ()
    detections: tuple[Detection, ...] = ()
    opaque: tuple[Opaque, ...] = ()


class Related(NamedTuple):
    span: Span
    message: str


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """A comment silences it on or above the line of `span` or of any offset in `anchors`.

    `subject` names what it is about, for a list that has no room for the message. Of drift, `related` is the
    other side, and `breaks` says whether it fails a client that relies on the document.
    """

    code: str
    severity: Severity
    message: str
    span: Span
    anchors: tuple[int, ...] = ()
    subject: str = ""
    related: tuple[Related, ...] = ()
    breaks: bool | None = None
