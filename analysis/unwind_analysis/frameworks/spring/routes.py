"""Record one application's routes. Each path of each controller is a router, mounted at its prefix."""

import re
from collections.abc import Iterator
from dataclasses import replace

from unwind_analysis import ir
from unwind_analysis.evaluate.branches import circumstance
from unwind_analysis.evaluate.reflection import Member
from unwind_analysis.evaluate.values import Class, Conditions, Library, text_of
from unwind_analysis.frameworks.spring import mappings
from unwind_analysis.frameworks.spring.annotations import Merged, simple_name
from unwind_analysis.frameworks.spring.applications import Application, properties_of
from unwind_analysis.frameworks.spring.base_paths import base_paths
from unwind_analysis.frameworks.spring.catalog import CONTROLLERS, DATA_REST_CONTROLLERS, Catalog
from unwind_analysis.frameworks.spring.configurers import Configuration
from unwind_analysis.frameworks.spring.mappings import EXCHANGES, REQUEST_MAPPINGS, Handler
from unwind_analysis.frameworks.spring.paths import piece_of
from unwind_analysis.frameworks.spring.unmodelled import (
    data_rest_base,
    foreign_supertype,
    unknown_mount,
    unmodelled_mounts,
)
from unwind_analysis.routing import templates
from unwind_analysis.routing.recorder import Recorder
from unwind_analysis.routing.records import Callee, Mount, Piece, Place, Route, Router, Use

NAME = "spring"

_METHOD_SECURITY = ("PreAuthorize", "Secured", "RolesAllowed", "DenyAll", "PostAuthorize")
_SHIRO = ("RequiresAuthentication", "RequiresUser", "RequiresRoles", "RequiresPermissions")
_ENABLES_SECURITY = ("EnableMethodSecurity", "EnableGlobalMethodSecurity", "EnableReactiveMethodSecurity")
_LIKE_A_STEREOTYPE = re.compile(r"(Controller|Endpoint|Resource)$")
_LAST_SEGMENT = "/{segment}"


class ApplicationRoutes:
    def __init__(self, recorder: Recorder, catalog: Catalog, app: Application) -> None:
        self._recorder = recorder
        self._catalog = catalog
        self._app = app
        self._vm = catalog.vm
        self._properties = properties_of(catalog, app)
        self._configuration = Configuration(catalog, app, self._properties)
        self._root = self._new_router(app.at, is_app=True)

    def record(self) -> None:
        catalog, app, root = self._catalog, self._app, self._root
        root.prefixes = base_paths(self._vm, app, self._properties, self._configuration)
        for cls, conditions in app.beans.items():
            try:
                self._record_class(cls, conditions)
            except Exception as error:
                self._vm.contain(error, cls.node.at.path)
        for mount in unmodelled_mounts(catalog, app, self._properties):
            self._recorder.add(root, mount)
        for piece in self._configuration.views:
            self._recorder.add(root, Use(piece=piece))

    def _record_class(self, cls: Class, conditions: Conditions) -> None:
        catalog = self._catalog
        handlers = list(mappings.handlers_of(catalog, cls))
        is_bean = catalog.is_component(cls) or cls in self._app.declared
        # Before Spring 6, a mapping on the class made any bean a controller.
        is_mapped = (self._app.boot_version or 0) < 3 and catalog.annotations.find(cls, "RequestMapping")
        if not (is_bean and (is_mapped or catalog.inherited(cls, *CONTROLLERS))):
            # A class that only inherits mappings is a client's fallback, and a base class is no mistake.
            own = [one for one in handlers if one.mapping and one.declarations[-1].owner is cls]
            own = [
                one for one in own if not catalog.annotations.find(one.declarations[0], "ExceptionHandler")
            ]
            if not own or any(cls in catalog.hierarchy(other)[1:] for other in catalog.classes):
                return
            if reason := self._foreign_stereotype(cls):
                self._recorder.add(self._root, unknown_mount(Piece("", Place(cls.node.at)), reason))
                return
            if is_mapped and self._app.is_open:
                conditions = (circumstance(f"if `{cls.node.name}` is declared as a bean"),)
            else:
                handlers = own
                conditions = (circumstance(f"`{cls.node.name}` is not a controller", is_dead=True),)
        elif any(one.is_dead for one in conditions) and not handlers:
            return
        shared = catalog.inherited(cls, *REQUEST_MAPPINGS) or catalog.inherited(cls, *EXCHANGES)
        bases: list[Piece | None] = (
            [*mappings.pieces_of(catalog, self._properties, shared)] if shared else [None]
        )
        for prefix in self._prefixes(cls):
            for base in bases:
                router = self._new_router(cls.node.at, is_app=False)
                self._recorder.add(self._root, Mount(piece=prefix, child=router), conditions)
                self._fill(router, cls, prefix, base, shared, handlers)

    def _foreign_stereotype(self, cls: Class) -> str | None:
        for annotation in self._catalog.annotations.direct(cls):
            name = simple_name(annotation.type) or ""
            if not _LIKE_A_STEREOTYPE.search(name) or name in CONTROLLERS:
                continue
            if isinstance(annotation.type, Library):
                return f"`@{name}` is not declared in the project"
            if self._vm.sources.mentioning("isHandler"):
                return f"a handler mapping of the project's own may serve `@{name}`"
        return None

    def _prefixes(self, cls: Class) -> list[Piece]:
        if mark := self._catalog.inherited(cls, *DATA_REST_CONTROLLERS):
            base = piece_of(data_rest_base(self._properties), Place(mark.at))
            own = mappings.pieces_of(self._catalog, self._properties, mark)
            return [
                replace(
                    base,
                    template=templates.join(base.template, one.template),
                    reason=base.reason or one.reason,
                )
                for one in own
            ]
        return list(self._configuration.prefixes_of(cls))

    def _fill(
        self,
        router: Router,
        cls: Class,
        prefix: Piece,
        base: Piece | None,
        shared: Merged | None,
        handlers: list[Handler],
    ) -> None:
        # A method's path takes the place of the `*` in a class's `/orders/*`.
        is_starred = base is not None and base.written.endswith("/*")
        if base:
            router.prefixes = [
                replace(base, template=base.template.removesuffix(_LAST_SEGMENT)) if is_starred else base
            ]
        above = templates.join(prefix.template, router.prefixes[0].template if base else "")
        for declarations, mapping, foreign in handlers:
            if mapping is None:
                reason = "its annotation is not declared in the project"
                self._recorder.add(router, unknown_mount(Piece("", foreign or prefix.place), reason))
                continue
            method, both = declarations[0], [mapping, *([shared] if shared else [])]
            handler = Callee(f"{method.owner.qualified_name}.{method.name}", None, method.definition, True)
            guards = tuple(self._guards(cls, Handler(declarations, mapping, foreign)))
            for piece in mappings.pieces_of(self._catalog, self._properties, mapping):
                piece = replace(piece, template=_LAST_SEGMENT) if is_starred and not piece.template else piece
                interceptors = self._configuration.interceptors_of(templates.join(above, piece.template))
                route = Route(
                    piece=piece,
                    methods=mappings.methods_of(self._catalog, both),
                    handler=handler,
                    options={"controller": cls},
                    middleware=(*interceptors, *guards),
                    is_selective=any(map(mappings.is_selective, both)),
                    is_hidden=self._catalog.is_hidden([cls, *declarations]),
                )
                self._recorder.add(router, route)
        if name := foreign_supertype(self._catalog, cls, has_handlers=bool(handlers)):
            reason = f"`{name}` may declare mappings, and is not in the project's sources"
            self._recorder.add(router, unknown_mount(Piece("", Place(cls.node.at)), reason))

    def _guards(self, cls: Class, handler: Handler) -> Iterator[Callee]:
        """A method's own annotation takes the place of its class's of the same kind."""
        catalog = self._catalog
        subjects: list[Class | Member] = [*handler.declarations, *catalog.hierarchy(cls)]
        marks = {mark.name: mark for one in reversed(subjects) for mark in catalog.annotations.all(one)}
        for mark in (marks[name] for name in (*_SHIRO, *_METHOD_SECURITY) if name in marks):
            attribute, values = mark.find(self._vm, "value")
            rule = ", ".join(text_of(value) or "…" for value in values)
            place = Place(mark.at, attribute.position if attribute and mark.is_own(attribute) else None)
            is_enforced = mark.name in _SHIRO or any(map(self._vm.sources.mentioning, _ENABLES_SECURITY))
            doubt = () if is_enforced else (circumstance("if method security is enabled"),)
            yield Callee(f"@{mark.name}({rule})" if rule else f"@{mark.name}", place, None, False, doubt)

    def _new_router(self, at: ir.Site, *, is_app: bool) -> Router:
        router = self._recorder.new_router(NAME, is_app=is_app, keeps_trailing_slash=True)
        router.at = at
        return router
