"""Node's paths and files, as start-up code uses them to find modules and settings."""

import posixpath
import re
from collections.abc import Hashable
from functools import partial

from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.operators import concatenate
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Const,
    Handler,
    Library,
    Obj,
    Seq,
    Unknown,
    Value,
    innermost_function,
)
from unwind_analysis.languages import common, filesystem
from unwind_analysis.languages.javascript import objects
from unwind_analysis.languages.javascript.settings import read_data, read_for_environment

_READS_FILE = re.compile(r"\.readFile(Sync)?\(\)(\.toString\(\))?$")
_DATA_PARSERS = ("JSON.parse", "js-yaml.load", "js-yaml.safeLoad", "yaml.parse")
_FILE_PACKAGES = ("fs", "fs-extra", "graceful-fs")


def calling_file(vm: Machine) -> str:
    return vm.call_stack[-1].at.path if vm.call_stack else ""


def working_folder(vm: Machine) -> str:
    """A package's scripts run in its own folder."""
    return filesystem.absolute(vm.sources, vm.language.package_of(calling_file(vm))[1])


def _located(vm: Machine, location: Value) -> Value:
    """A relative path starts at the package's folder."""
    return _resolve_paths(vm, Arguments([location]))


def _read_folder(vm: Machine, given: Arguments) -> Value:
    options = second.slots if isinstance(second := given.at(1), Obj) else {}
    names = filesystem.list_folder(vm, _located(vm, given.at(0)), recursive="recursive" in options)
    if "withFileTypes" not in options or not isinstance(names, Seq):
        return names
    folder = given.at(0)
    return vm.new_list([_entry(vm, concatenate(vm, [folder, Const("/"), name])) for name in names.items])


def _entry(vm: Machine, location: Value) -> Value:
    entry, parts = _status(vm, location), common.pure(posixpath.split)(vm, Arguments([location]))
    folder = vm.item(parts, Const(0))
    entry.slots |= {"name": vm.item(parts, Const(1)), "parentPath": folder, "path": folder}
    return entry


def _status(vm: Machine, location: Value) -> Obj:
    location = _located(vm, location)
    slots: dict[Hashable, Value] = {
        "isFile": Builtin(lambda *_: filesystem.is_kind(vm, location, file=True, folder=False)),
        "isDirectory": Builtin(lambda *_: filesystem.is_kind(vm, location, file=False, folder=True)),
    }
    return Obj(slots=slots, is_open=True)


def _exists(vm: Machine, given: Arguments) -> Value:
    return filesystem.is_kind(vm, _located(vm, given.at(0)), file=True, folder=True)


def _join_paths(*parts: str) -> str:
    joined = "/".join(filter(None, parts))
    normal = posixpath.normpath(joined).replace("//", "/")
    return f"{normal}/" if joined.endswith("/") and normal != "/" else normal


def _join(vm: Machine, given: Arguments) -> Value:
    """A last part that is partly known keeps the folder before it."""
    *folders, last = given.positional or [NONE]
    if folders and isinstance(last, Unknown) and last.text:
        return concatenate(vm, [_join(vm, Arguments(folders)), Const("/"), last])
    return common.pure(_join_paths)(vm, given)


def _resolve_paths(vm: Machine, given: Arguments) -> Value:
    root = working_folder(vm)
    return common.pure(lambda *parts: posixpath.normpath(posixpath.join(root, *parts)))(vm, given)


def _parse_path(path: str) -> Value:
    folder, base = posixpath.split(path)
    name, suffix = posixpath.splitext(base)
    return Obj(slots={"dir": Const(folder), "base": Const(base), "name": Const(name), "ext": Const(suffix)})


def _file_url(vm: Machine, given: Arguments) -> Value:
    url = concatenate(vm, [Const("file://"), given.at(0)])
    return Obj(slots={"href": url, "toString": Builtin(lambda *_: url)}, is_open=True)


def _path_of_url(vm: Machine, given: Arguments) -> Value:
    url = vm.member(given.at(0), "href") if isinstance(given.at(0), Obj) else given.at(0)
    return common.pure(lambda text: text.removeprefix("file://"))(vm, Arguments([url]))


def _parse_data(parser: str, vm: Machine, given: Arguments) -> Value:
    """Only a file's content and a copy made through JSON are modelled."""
    match given.at(0):
        case Library("JSON.stringify()", inputs=(original, *_)):
            return objects.copy(vm, original)
        case Library(path, inputs=(location, *_)) if _READS_FILE.search(path):
            file = filesystem.locate(vm, _located(vm, location))
            if file and vm.sources.is_file(file):
                return read_data(vm, file)
            if isinstance(location, Unknown) and location.text:
                pattern = posixpath.join(working_folder(vm), location.text)
                return read_for_environment(vm, pattern) or Library(f"{parser}()")
    return Library(f"{parser}()")


def _with_callback(handler: Handler) -> Handler:
    """Give the result both as a promise's value and to a callback in the last place."""

    def run(vm: Machine, given: Arguments) -> Value:
        result = handler(vm, given)
        if len(given.positional) > 1 and innermost_function(given.positional[-1]):
            vm.call(given.positional[-1], NONE, result)
        return result

    return run


_FILE_SYSTEM: dict[str, Handler] = {
    "readdir": _read_folder,
    "stat": lambda vm, given: _status(vm, given.at(0)),
    "lstat": lambda vm, given: _status(vm, given.at(0)),
}

FUNCTIONS: dict[str, Handler] = {
    "process.cwd": lambda vm, given: Const(working_folder(vm)),
    "path.join": _join,
    "path.resolve": _resolve_paths,
    "path.normalize": common.pure(_join_paths),
    "path.dirname": common.pure(posixpath.dirname),
    "path.relative": common.pure(lambda start, end: posixpath.relpath(f"/{end}", f"/{start}")),
    "path.basename": common.pure(lambda path, suffix="": posixpath.basename(path).removesuffix(suffix)),
    "path.extname": common.pure(lambda path: posixpath.splitext(path)[1]),
    "path.parse": common.pure(_parse_path),
    "url-join": common.pure(lambda *parts: re.sub(r"(?<!:)/+", "/", "/".join(filter(None, parts)))),
    "url.fileURLToPath": _path_of_url,
    "url.pathToFileURL": _file_url,
    **{f"{fs}.{name}Sync": one for fs in _FILE_PACKAGES for name, one in _FILE_SYSTEM.items()},
    **{
        f"{fs}.{name}": _with_callback(one)
        for fs in (*_FILE_PACKAGES, "fs/promises")
        for name, one in _FILE_SYSTEM.items()
    },
    **{f"{fs}.existsSync": _exists for fs in _FILE_PACKAGES},
    **{parser: partial(_parse_data, parser) for parser in _DATA_PARSERS},
}
