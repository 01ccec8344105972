"""Start each project as Django does: its settings, then its apps, then its root URLconf."""

from unwind_analysis.evaluate.values import Const, Module, Value, text_of
from unwind_analysis.frameworks.django.apps import Apps
from unwind_analysis.frameworks.django.rest_routers import Routers
from unwind_analysis.frameworks.django.settings import ROOT, Settings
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
        self._tree = Tree(recorder, views)
        self._started: set[Module] = set()

    def start(self) -> None:
        vm, settings = self._recorder.vm, self._settings
        first: Value | None = None
        for path, source in settings.candidates(lambda: bool(self._started)):
            settings.source = source
            for _, name in alternatives(settings.get(ROOT)):
                module = vm.language.module_named(vm, path, text_of(name) or "")
                if isinstance(name, Const) and isinstance(module, Module) and module not in self._started:
                    self._started.add(module)
                    self._start(path, name)
                    first = first or source
        settings.source = first or settings.source

    def finish(self) -> None:
        sources, receiver = self._recorder.vm.sources, None
        if not self._started:
            receiver = f"a project whose `{ROOT}` was not found"
        elif sources.mentioning("ROOT_HOSTCONF") or sources.mentioning("urlconf"):
            receiver = "code that chooses a URLconf for each request"
        self._routers.expand_the_rest()
        self._tree.report_unplaced(self._urls.entries, receiver)

    def _start(self, importer: str, name: Const) -> None:
        self._apps.populate(importer)
        module = self._settings.load(importer, str(name.value))
        entries = self._urls.entries
        # A name that is not a literal, such as `__name__`, has no place of its own.
        site = name.sources[-1] if name.sources else entries[-1].pieces[0].place.call if entries else None
        if site:
            root = Piece("/", Place(site), written="/")
            router = self._tree.new_router(root, is_app=True)
            router.prefixes, router.wrappers = [root], self._middleware(importer)
            self._tree.fill(router, module, root)

    def _middleware(self, importer: str) -> list[Callee]:
        found = []
        for conditions, name in flattened(self._settings.get("MIDDLEWARE")):
            if dotted := text_of(name):
                definition = self._recorder.callee(self._apps.import_string(importer, name)).definition
                found.append(Callee(dotted.rpartition(".")[2], definition=definition, conditions=conditions))
        return found
