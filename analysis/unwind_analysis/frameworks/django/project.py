"""Start each project as Django does: its settings, then its apps, then its root URLconf."""

from collections.abc import Iterator

from unwind_analysis import ir
from unwind_analysis.evaluate.branches import circumstance
from unwind_analysis.evaluate.values import Conditions, Const, Module, Seq, Unknown, Value, text_of
from unwind_analysis.frameworks.django import lazy
from unwind_analysis.frameworks.django.apps import Apps
from unwind_analysis.frameworks.django.rest_routers import Routers
from unwind_analysis.frameworks.django.settings import ROOT, SOURCE, Settings
from unwind_analysis.frameworks.django.tree import Tree
from unwind_analysis.frameworks.django.urls import Urls
from unwind_analysis.frameworks.django.views import Views
from unwind_analysis.routing.recorder import Recorder, alternatives, flattened
from unwind_analysis.routing.records import Callee, Piece, Place


class Projects:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._settings = Settings(recorder.vm)
        self._apps = Apps(recorder.vm, self._settings)
        self._urls = Urls(recorder, self._settings)
        views = Views(recorder, self._settings.get)
        self._routers = Routers(recorder, self._urls, views)
        self._tree = Tree(recorder, views, self._apps.import_string)
        self._started: set[Module] = set()
        lazy.install(recorder.vm)
        for module in ("django_hosts", "django_hosts.defaults"):
            recorder.vm.library[f"{module}.host"] = lambda _, given: given.at(1, "urlconf")
            recorder.vm.library[f"{module}.patterns"] = lambda _, given: Seq(given.positional[1:])

    def start(self) -> None:
        vm, settings = self._recorder.vm, self._settings
        first: Value | None = None
        for path, source in settings.candidates(lambda: bool(self._started)):
            settings.source, is_populated = source, False
            for name in self._urlconf_names(path):
                module = vm.language.module_named(vm, path, text_of(name) or "")
                if isinstance(name, Const) and isinstance(module, Module) and module not in self._started:
                    self._started.add(module)
                    if not is_populated:
                        self._apps.populate(path)
                        is_populated = True
                    self._start(path, name)
                    first = first or source
        settings.source = first or settings.source

    def finish(self) -> None:
        sources, receiver = self._recorder.vm.sources, None
        if not self._started:
            receiver = f"a project whose `{ROOT}` was not found"
            included = circumstance("if a project includes this URLconf at its root")
            for module, entry in self._tree.unplaced_urlconfs(self._urls.entries):
                self._serve(module, entry.pieces[0].place.call, [], (included,))
        elif sources.mentioning("urlconf"):
            receiver = "code that chooses a URLconf for each request"
        self._routers.expand_the_rest()
        self._tree.report_unplaced(self._urls.entries, receiver)

    def _urlconf_names(self, importer: str) -> Iterator[Value]:
        """django-hosts and django-tenants give other hosts URLconfs of their own."""
        vm, settings = self._recorder.vm, self._settings
        for setting in (ROOT, "PUBLIC_SCHEMA_URLCONF"):
            yield from (name for _, name in alternatives(settings.get(setting)))
        if hosts := text_of(settings.get("ROOT_HOSTCONF")):
            listed = vm.member(settings.load(importer, hosts), "host_patterns")
            yield from (name for _, name in flattened(listed))

    def _start(self, importer: str, name: Const) -> None:
        module = self._settings.load(importer, str(name.value))
        entries = self._urls.entries
        # A name that is not a literal, such as `__name__`, has no place of its own.
        site = name.sources[-1] if name.sources else entries[-1].pieces[0].place.call if entries else None
        if site:
            self._serve(module, site, self._middleware(importer))

    def _serve(
        self, urlconf: Value, site: ir.Site, middleware: list[Callee], conditions: Conditions = ()
    ) -> None:
        root = Piece("/", Place(site), written="/", conditions=conditions)
        router = self._tree.new_router(root, is_app=True)
        router.prefixes, router.wrappers = [root], middleware
        if self._settings.source:
            router.options[SOURCE] = [self._settings.source]
        self._tree.fill(router, urlconf, root)

    def _middleware(self, importer: str) -> list[Callee]:
        found = []
        listed = self._settings.get("MIDDLEWARE")
        listed = self._settings.get("MIDDLEWARE_CLASSES") if isinstance(listed, Unknown) else listed
        for conditions, name in flattened(listed):
            if dotted := text_of(name):
                callee = self._recorder.callee(
                    self._apps.import_string(importer, name), conditions=conditions
                )
                found.append(callee._replace(name=dotted.rpartition(".")[2], place=None))
        return found
