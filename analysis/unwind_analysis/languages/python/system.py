"""What Python start-up code reads from its surroundings: the environment, paths and folders."""

import posixpath
from collections.abc import Callable
from typing import Any
from urllib.parse import urljoin, urlsplit

from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.operators import concatenate
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Const,
    Handler,
    Native,
    Obj,
    Seq,
    Unknown,
    Value,
    derive,
    text_of,
    unknown_from,
)
from unwind_analysis.languages import common, filesystem


class Environment(Native):
    """`os.environ`, or a library's reader of it such as Starlette's `Config`.

    django-environ's reader is made with a `scheme`: a type and a default for each variable.
    """

    def __init__(self, scheme: dict[str, Value] | None = None) -> None:
        super().__init__()
        self._scheme = scheme or {}

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return Builtin(self.call) if name in ("get", "str", "bool", "int") else None

    def item(self, vm: Machine, key: Value) -> Value | None:
        return Unknown(f"`{text_of(key) or 'an environment variable'}` has no default")

    def call(self, vm: Machine, arguments: Arguments) -> Value:
        given = arguments.get(1) if isinstance(arguments.get(1), Const) else None
        if isinstance(declared := self._scheme.get(text_of(arguments.get(0)) or ""), Seq):
            given = given or vm.item(declared, Const(1))
        return common.setting(arguments.at(0, "key"), arguments.named.get("default") or given or NONE)


class PathValue(Native):
    """A `pathlib.Path` whose text is known."""

    def __init__(self, text: Const) -> None:
        super().__init__()
        self.text = text

    def as_text(self) -> Const:
        return self.text

    def joined(self, vm: Machine, parts: list[Value]) -> Value:
        return _path(vm, Arguments([self, *parts]))

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        text = str(self.text.value)
        match name:
            case "parent":
                return PathValue(derive(posixpath.dirname(text), [self.text]))
            case "parents":
                above = filesystem.ancestors(text.strip("/"))
                return vm.new_list(
                    [PathValue(derive("/" * text.startswith("/") + one, [self.text])) for one in above]
                )
            case "name":
                return derive(posixpath.basename(text), [self.text])
            case "stem" | "suffix":
                return derive(posixpath.splitext(posixpath.basename(text))[name == "suffix"], [self.text])
            case "resolve" | "absolute":
                return Builtin(lambda *_: self)
            case "as_posix":
                return Builtin(lambda *_: self.text)
            case "joinpath":
                return Builtin(lambda _, given: self.joined(vm, given.positional))
            case "exists" | "is_file" | "is_dir":
                kinds = {"file": name != "is_dir", "folder": name != "is_file"}
                return Builtin(lambda *_: filesystem.is_kind(vm, self.text, **kinds))
            case "iterdir" | "glob" | "rglob":
                start = Const("/**/" if name == "rglob" else "/")
                return Builtin(lambda _, given: self._matching(vm, [start, given.get(0) or Const("*")]))
        return None

    def _matching(self, vm: Machine, pattern: list[Value]) -> Value:
        found = filesystem.glob(vm, concatenate(vm, [self.text, *pattern]))
        if not isinstance(found, Seq):
            return found
        return vm.new_list([PathValue(one) for one in found.items if isinstance(one, Const)])


def value_at(path: str) -> Value | None:
    return Environment() if path in ("os.environ", "decouple.config") else None


def as_text(value: Value) -> Value:
    return value.text if isinstance(value, PathValue) else value


def _on_paths(function: Callable[..., Any]) -> Handler:
    return lambda vm, given: common.pure(function)(vm, Arguments(list(map(as_text, given.positional))))


def _path(vm: Machine, given: Arguments) -> Value:
    text = _on_paths(posixpath.join)(vm, given)
    return PathValue(text) if isinstance(text, Const) else text


def _split_url(vm: Machine, given: Arguments) -> Value:
    parts = common.pure(urlsplit)(vm, given)
    if not isinstance(parts, Seq):
        return unknown_from(parts)
    return Obj(is_open=True, slots=dict(zip(("scheme", "netloc", "path"), parts.items, strict=False)))


def _is_kind(*, file: bool, folder: bool) -> Handler:
    return lambda vm, given: filesystem.is_kind(vm, as_text(given.at(0)), file=file, folder=folder)


def _modules(*, recursive: bool) -> Handler:
    """Model `pkgutil.iter_modules` and `walk_packages`."""

    def listed(vm: Machine, folder: str, prefix: Value) -> list[Value]:
        found: list[Value] = []
        for entry in vm.sources.entries(folder) or ():
            path = posixpath.join(folder, entry)
            is_package = vm.sources.is_file(f"{path}/__init__.py")
            if is_package or (entry.endswith(".py") and entry != "__init__.py"):
                name = concatenate(vm, [prefix, Const(entry.removesuffix(".py"))])
                finder = Unknown("it comes from `pkgutil`")
                found.append(Obj(slots={"module_finder": finder, "name": name, "ispkg": Const(is_package)}))
                if is_package and recursive:
                    found += listed(vm, path, concatenate(vm, [name, Const(".")]))
        return found

    def handle(vm: Machine, given: Arguments) -> Value:
        folders = [filesystem.locate(vm, as_text(one)) for one in vm.items(given.at(0, "path"))]
        if None in folders:
            return Unknown("a folder is listed at run time")
        prefix = given.get(1, "prefix") or Const("")
        return vm.new_list([one for folder in folders for one in listed(vm, folder or "", prefix)])

    return handle


FUNCTIONS: dict[str, Handler] = {
    "os.getenv": Environment().call,
    **dict.fromkeys(
        (
            "starlette.config.Config",
            "environs.Env",
            "environs.FileAwareEnv",
            "environ.Env",
            "environ.FileAwareEnv",
        ),
        lambda _, given: Environment(given.named),
    ),
    **dict.fromkeys(
        ("dynaconf.Dynaconf", "dynaconf.LazySettings"), lambda *_: Unknown("it is read from a settings file")
    ),
    **dict.fromkeys(("os.path.join", "posixpath.join"), _on_paths(posixpath.join)),
    "urllib.parse.urljoin": common.pure(urljoin),
    **dict.fromkeys(("urllib.parse.urlparse", "urllib.parse.urlsplit"), _split_url),
    "os.path.dirname": _on_paths(posixpath.dirname),
    "os.path.basename": _on_paths(posixpath.basename),
    "os.path.splitext": _on_paths(posixpath.splitext),
    "os.path.abspath": _on_paths(posixpath.normpath),
    "os.path.realpath": _on_paths(posixpath.normpath),
    "os.path.exists": _is_kind(file=True, folder=True),
    "os.path.isfile": _is_kind(file=True, folder=False),
    "os.path.isdir": _is_kind(file=False, folder=True),
    "os.listdir": lambda vm, given: filesystem.list_folder(vm, as_text(given.at(0))),
    "glob.glob": lambda vm, given: filesystem.glob(vm, given.at(0)),
    "pathlib.Path": _path,
    "pkgutil.iter_modules": _modules(recursive=False),
    "pkgutil.walk_packages": _modules(recursive=True),
}
