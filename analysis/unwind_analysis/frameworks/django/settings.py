"""Find each project's settings, and stand for `django.conf.settings`."""

import posixpath
import re
from collections.abc import Callable, Hashable, Iterator
from functools import partial

from unwind_analysis.evaluate import classes, members
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Absent,
    Arguments,
    Builtin,
    Choice,
    Class,
    Const,
    Lazy,
    Module,
    Native,
    Obj,
    Seq,
    Value,
    assume,
    text_of,
)
from unwind_analysis.limits import MAX_COPY_DEPTH
from unwind_analysis.routing.places import current_call

ROOT = "ROOT_URLCONF"
# The option of an application's router that holds its settings.
SOURCE = "settings"

_VARIABLE = "DJANGO_SETTINGS_MODULE"
_NAMED_MODULE = re.compile(rb"DJANGO_SETTINGS_MODULE['\"]\s*(?:,|\]\s*=)\s*['\"]([\w.]+)['\"]")
_NAMED_CLASS = re.compile(rb"DJANGO_CONFIGURATION['\"]\s*(?:,|\]\s*=)\s*['\"](\w+)['\"]")
_SETS_ROOT = re.compile(rb"ROOT_URLCONF['\"]?\s*[=:]")
_LAUNCHERS = ("manage.py", "wsgi.py", "asgi.py")
_DEFAULTS: dict[str, str | bool] = {
    "DEBUG": False,
    "MEDIA_URL": "/",
    "USE_I18N": True,
    "APPEND_SLASH": True,
    "LANGUAGE_CODE": "en-us",
}


class Settings(Native):
    """`source` holds the settings in use. Each is a mere default, since a deployment may replace it."""

    def __init__(self, vm: Machine) -> None:
        super().__init__()
        self._vm = vm
        self.source: Value | None = None
        vm.library_values["django.conf.settings"] = lambda: self
        vm.library["split_settings.tools.include"] = _include_parts
        vm.library["split_settings.tools.optional"] = lambda _, given: given.at(0)

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name == "configure":
            return Builtin(self._configure)
        return _as_default(vm, self.get(name), name, MAX_COPY_DEPTH) if name.isupper() else None

    def get(self, name: str) -> Value:
        found = self.source and members.find_member(self._vm, self.source, name)
        if found is None and name in _DEFAULTS:
            return Const(_DEFAULTS[name], assumed=name)
        found = found or Absent(f"the setting `{name}` has no default")
        return assume(found, name)

    def load(self, importer: str, name: str) -> Value:
        """Import a module as Django does, with the effects of all that it imports itself."""
        module = self._vm.language.module_named(self._vm, importer, name)
        if isinstance(module, Module) and module.path.endswith(".py"):
            self._vm.eager_importers.add(module.path)
            self._vm.load(module)
        return module

    def candidates(self, has_project: Callable[[], bool]) -> Iterator[tuple[str, Value]]:
        """Yield each file that may hold a project's settings, with the module or class that does."""
        vm, sources = self._vm, self._vm.sources
        for launcher in sorted(sources.mentioning(_VARIABLE), key=_rank):
            data = sources.data(launcher) or b""
            for name in _NAMED_MODULE.findall(data)[:1]:
                module = vm.language.module_named(vm, launcher, name.decode())
                if isinstance(module, Module) and module.path.endswith(".py"):
                    yield module.path, self._holder(module, _NAMED_CLASS.findall(data))
        for path in sorted(sources.mentioning(ROOT), key=lambda path: path.count("/")):
            # Settings that are merged in ways that were not followed still have a module of their own.
            is_wanted = vm.module(path).scope is None or not has_project()
            if is_wanted and _SETS_ROOT.search(sources.data(path) or b""):
                yield path, self._holder(vm.module(path), [])

    def _holder(self, module: Module, class_names: list[bytes]) -> Value:
        """Settings may also be given to `settings.configure`, or be a class of django-configurations."""
        vm, self.source = self._vm, module
        scope = vm.load(module)
        if self.source is not module or members.find_member(vm, module, ROOT):
            return self.source
        named = [vm.member(module, name.decode()) for name in class_names]
        for cls in (*named, *scope.slots.values()):
            if isinstance(cls, Class) and members.find_member(vm, cls, ROOT):
                return classes.instantiate(vm, cls, Arguments())
        return module

    def _configure(self, vm: Machine, given: Arguments) -> Value:
        if ROOT in given.named:
            self.source = Obj(slots=dict(given.named.items()))
        return NONE


def _include_parts(vm: Machine, given: Arguments) -> Value:
    """django-split-settings names files, which then act as if all their names were imported."""
    importer = current_call(vm).path
    for name in filter(None, map(text_of, given.positional)):
        path = posixpath.normpath(posixpath.join(posixpath.dirname(importer), name))
        if vm.sources.is_file(path):
            vm.module(importer).stars.append(vm.module(path))
    return NONE


def _rank(launcher: str) -> tuple[int, int]:
    name = posixpath.basename(launcher)
    return _LAUNCHERS.index(name) if name in _LAUNCHERS else len(_LAUNCHERS), launcher.count("/")


def _as_default(vm: Machine, value: Value, name: str, depth: int) -> Value:
    def entry(owner: Obj, key: Hashable) -> Value:
        return _as_default(vm, vm.read(owner, key) or NONE, name, depth - 1)

    if isinstance(value, Seq) and depth:
        return Seq([_as_default(vm, one, name, depth - 1) for one in value.items], value.born)
    if isinstance(value, Obj) and value.is_map and depth:
        lazy: dict[Hashable, Value] = {
            key: held if isinstance(held, Choice) else Lazy(partial(entry, value, key))
            for key, held in value.slots.items()
        }
        return Obj(is_map=True, is_open=value.is_open, keys=value.keys, slots=lazy)
    return assume(value, name)
