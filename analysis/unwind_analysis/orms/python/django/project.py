"""A project's settings and apps, as they are seen while details are read."""

import posixpath
import re
from typing import NamedTuple

from unwind_analysis.detail.chains import texts_of
from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate import members
from unwind_analysis.evaluate.values import NONE, Absent, Class, Const, Module, Obj, Value, is_none, text_of
from unwind_analysis.frameworks.django.settings import SOURCE, Settings
from unwind_analysis.orms.python.django.declarations import attribute, last_name, library_paths
from unwind_analysis.routing.recorder import flattened
from unwind_analysis.routing.records import Router

_MODELS_PART = re.compile(r"(^|/)models(/|\.py$)")
_DEFAULTS = {"AUTH_USER_MODEL": "auth.User", "SESSION_COOKIE_NAME": "sessionid"}


class App(NamedTuple):
    label: str
    auto_field: str | None


class Project(Settings):
    """Stands for `django.conf.settings`. Where a workspace has several projects, it is the first one's."""

    def __init__(self, session: Session) -> None:
        super().__init__(session.vm)
        self._session = session
        self._first = next((app for app in session.boot.linked.apps if SOURCE in app.options), None)

    def get(self, name: str) -> Value:
        self.source = self._source_of(self._first)
        found = super().get(name)
        return Const(_DEFAULTS[name]) if isinstance(found, Absent) and name in _DEFAULTS else found

    def setting(self, app: Router | None, name: str) -> Value | None:
        """Return what the settings of one application say, if they say it."""
        source = self._source_of(app if app and SOURCE in app.options else self._first)
        return source and members.find_member(self._vm, source, name)

    def imported(self, named: Value) -> Value:
        """Settings name classes and functions by their dotted paths."""
        module, _, name = (text_of(named) or "").rpartition(".")
        return self._vm.member(self._module(module), name) if module else named

    def lacks(self, app: str) -> bool:
        """Say whether an app is surely not installed."""
        listed = [text_of(one) for _, one in flattened(self.get("INSTALLED_APPS"))]
        return bool(listed) and all(one and not one.startswith(app) for one in listed)

    def app_of(self, path: str) -> App:
        """Return the app that a file belongs to. One that is not installed is found by its `models`."""
        installed: dict[str, App] = self._session.memo("django apps", self._installed, {})
        homes = [folder for folder in installed if path.startswith(f"{folder}/".lstrip("/"))]
        home = max(homes, key=len, default=None)
        part = _MODELS_PART.search(path, len(home or ""))
        own = path[: part.start()] if part else posixpath.dirname(path)
        if home is not None and not (home != own and self._session.memory.is_file(f"{own}/apps.py")):
            return installed[home]
        name = posixpath.basename(own) or self._session.memory.root_name
        return self._session.memo(
            ("django app", own), lambda: self._app(name, self._config(own)), App(name, None)
        )

    def _source_of(self, app: Router | None) -> Value | None:
        if app:
            return self._session.carry(app.options[SOURCE][0])
        # Start-up finds no project where there are no routes.
        found = self._session.once("django settings", lambda: next(self.candidates(bool), ("", NONE))[1])
        return found if isinstance(found, Module | Obj) else None

    def _module(self, dotted: str) -> Value:
        return self._vm.language.module_named(self._vm, self._first.at.path if self._first else "", dotted)

    def _installed(self) -> dict[str, App]:
        found = {}
        for listed in dict.fromkeys(texts_of(self.get("INSTALLED_APPS"))):
            config = self.imported(Const(listed)) if last_name(listed)[:1].isupper() else None
            name = text_of(attribute(self._vm, config, "name")) or listed.partition(".apps.")[0]
            if isinstance(module := self._module(name), Module):
                folder = module.path.removesuffix("__init__.py").rstrip("/")
                found[folder] = self._app(last_name(name), config or self._config(folder))
        return found

    def _config(self, folder: str) -> Value | None:
        vm, path = self._vm, posixpath.join(folder, "apps.py")
        declared = vm.load(vm.module(path)).slots.values() if vm.sources.is_file(path) else ()
        configs = [
            one
            for one in list(declared)
            if isinstance(one, Class)
            and any(base.endswith("Config") for base in library_paths(vm, one))
            and not is_none(attribute(vm, one, "name") or NONE)
        ]
        return configs[0] if configs else None

    def _app(self, name: str, config: Value | None) -> App:
        label, auto_field = (attribute(self._vm, config, one) for one in ("label", "default_auto_field"))
        return App(text_of(label) or name, text_of(auto_field or self.get("DEFAULT_AUTO_FIELD")))
