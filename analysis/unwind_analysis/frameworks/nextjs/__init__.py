"""Next.js: the App Router's route handlers and the pages API. Files give the paths, and exports the methods.

Each route's place is the name under which its handler is exported.
"""

from functools import partial

from unwind_analysis.evaluate.semantics import Sources
from unwind_analysis.evaluate.values import Const, Obj, Value, is_none
from unwind_analysis.frameworks.framework import Framework, Matching
from unwind_analysis.frameworks.nextjs.config import read_config
from unwind_analysis.frameworks.nextjs.exports import Export, exports_of, hidden_exports, unwrapped
from unwind_analysis.frameworks.nextjs.files import Project, RouteFile, projects, route_files
from unwind_analysis.frameworks.nextjs.middleware import read_middleware
from unwind_analysis.routing.recorder import Recorder, alternatives, mount_of, router_of
from unwind_analysis.routing.records import ANY, Callee, Mount, Piece, Place, Route, Router

_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")


class _Application:
    def __init__(self, recorder: Recorder, project: Project) -> None:
        vm = recorder.vm
        self._recorder = recorder
        self._project = project
        self._config = read_config(vm, project)
        self._middleware = read_middleware(recorder, project, self._config.extensions)
        self._router: Router | None = None

    def add_routes(self) -> None:
        vm = self._recorder.vm
        for file in route_files(vm.sources, self._project):
            paths = file.templates(self._config.extensions)
            for export in (
                exports_of(vm, file.path, ("default",) if file.is_page else _METHODS) if paths else ()
            ):
                self._add(file, export, paths)
            for at, source in hidden_exports(vm, file.path) if paths and not file.is_page else ():
                piece = Piece(paths[0], Place(at), written=paths[0])
                route = Route(piece=piece, methods=(), handler=self._recorder.callee(source))
                self._recorder.add(self._app(piece), route)

    def _add(self, file: RouteFile, export: Export, paths: list[str]) -> None:
        recorder, place = self._recorder, Place(export.at)
        options = [option for option in alternatives(export.value) if not is_none(option[1])]
        if not options or all(isinstance(value, Const | Obj) for _, value in options):
            return
        conditions, value = options[0]
        conditions = conditions if len(options) < len(list(alternatives(export.value))) else ()
        app = self._app(Piece("", place))
        if inner := router_of(value):
            # Another framework's application answers here, and it sees the whole path.
            if not any(isinstance(one, Mount) and one.child is inner for one in app.records):
                recorder.add(app, mount_of(Piece("", place), value), conditions)
            return
        wrappers, wrapped = unwrapped(recorder.vm, export)
        value = wrapped or value
        for path in paths:
            before = self._middleware.before(path)
            route = Route(
                piece=Piece(path, place, written=path),
                methods=(ANY if file.is_page else export.name,),
                handler=_handler(recorder, value, export.name),
                middleware=(*before, *wrappers, *recorder.decorators(value)),
                # The export runs its wrappers itself.
                options={"export": options[0][1], "steps before": Const(len(before))},
            )
            recorder.add(app, route, conditions)

    def _app(self, first: Piece) -> Router:
        if self._router is None:
            self._router = self._recorder.new_router("nextjs", is_app=True, keeps_trailing_slash=False)
            self._router.at = self._config.at or first.place.call
            self._router.prefixes = self._config.base_paths
        return self._router


def _handler(recorder: Recorder, value: Value, name: str) -> Callee:
    handler = recorder.handler(value)
    return (
        handler if (handler.name and handler.definition) or name == "default" else handler._replace(name=name)
    )


def _load(recorder: Recorder) -> None:
    for project in projects(recorder.vm.sources):
        if route_files(recorder.vm.sources, project):
            _Application(recorder, project).add_routes()


def _conventional_routes(sources: Sources) -> tuple[str, ...]:
    return tuple(file.path for project in projects(sources) for file in route_files(sources, project))


NEXTJS = Framework(
    name="nextjs",
    title="Next.js",
    covers=(
        "Route handlers in every export form, route groups, private folders, dynamic and catch-all segments, "
        "the pages API, `basePath`, `pageExtensions`, and `middleware.ts` or `proxy.ts` with its matcher"
    ),
    omits="Rewrites, Server Actions and metadata routes; the methods of a pages API handler, which is `ANY`",
    matching=Matching.MOST_SPECIFIC,
    language="javascript",
    packages=("next",),
    triggers=(),
    classify=lambda _: None,
    install=lambda recorder: recorder.before_sweep.append(partial(_load, recorder)),
    conventional_routes=_conventional_routes,
    usual_port=3000,
)
