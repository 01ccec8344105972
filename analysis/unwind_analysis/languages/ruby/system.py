"""The parts of Ruby's core library that start-up reads: the environment, files, folders and paths."""

import posixpath
import re
from collections.abc import Callable
from functools import partial
from urllib.parse import quote_plus, unquote_plus

from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Choice,
    Const,
    Handler,
    Native,
    Obj,
    Pattern,
    Unknown,
    Value,
    derive,
    is_none,
    text_of,
    unknown_from,
)
from unwind_analysis.languages import common, filesystem
from unwind_analysis.languages.ruby import strings
from unwind_analysis.languages.ruby.calling import block_of, call_block
from unwind_analysis.languages.ruby.collections import each, to_list


class FileText(Native):
    """What reading one of the project's Ruby files gives."""

    def __init__(self, path: str) -> None:
        super().__init__()
        self.path = path


class Pathname(Native):
    def __init__(self, location: Const) -> None:
        super().__init__()
        self.location = location

    def as_text(self) -> Const:
        return self.location

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name == "glob":
            return Builtin(self._glob)
        function = FUNCTIONS.get(f"File.{'dirname' if name == 'parent' else name}")
        if function is None:
            return None

        def call(vm: Machine, given: Arguments) -> Value:
            result = function(vm, Arguments([self.location, *given.positional]))
            return _pathname(result) if text_of(result) is not None else result

        return Builtin(call)

    def _glob(self, vm: Machine, given: Arguments) -> Value:
        found = filesystem.glob(vm, FUNCTIONS["File.join"](vm, Arguments([self.location, given.at(0)])))
        paths = common.transform(vm, vm.items(found), lambda one, _: _pathname(one))
        return each(vm, vm.new_list(paths), given)


def as_text(value: Value) -> Value:
    """Do what `to_s` does. A setting that is unset by default stays unset."""
    match value:
        case Const(scalar) if scalar is not None:
            return derive(spell(value), [value])
        case Const():
            return Const("") if is_none(value) else value
        case Pattern(source):
            return Const(f"(?:{source})")
        case Native():
            return value.as_text() or unknown_from(value)
    return value if isinstance(value, Unknown | Choice) else unknown_from(value)


def spell(value: Const) -> str:
    return str(value.value).lower() if isinstance(value.value, bool) else str(value.value)


def _pathname(location: Value) -> Value:
    return Pathname(location) if isinstance(location, Const) and text_of(location) else unknown_from(location)


def _on_paths(function: Callable[..., object]) -> Handler:
    handle = common.pure(function)
    return lambda vm, given: handle(vm, Arguments(list(map(as_text, given.positional))))


def _basename(path: str, suffix: str = "") -> str:
    name = posixpath.basename(path.rstrip("/"))
    return posixpath.splitext(name)[0] if suffix == ".*" else name.removesuffix(suffix)


def _read(vm: Machine, given: Arguments) -> Value:
    def read(location: Value) -> Value:
        path = filesystem.locate(vm, as_text(location))
        if path and path.endswith(".rb") and vm.sources.is_file(path):
            return FileText(path)
        return Unknown("a file is read at run time")

    return vm.each(given.at(0), read)


def _is_kind(vm: Machine, given: Arguments, *, file: bool, folder: bool) -> Value:
    return filesystem.is_kind(vm, as_text(given.at(0)), file=file, folder=folder)


def _glob(vm: Machine, given: Arguments) -> Value:
    return each(vm, filesystem.glob(vm, as_text(given.at(0))), given)


def _environment(vm: Machine, given: Arguments) -> Value:
    block = block_of(given)
    return common.setting(given.at(0), call_block(vm, block, given.at(0)) if block else given.at(1))


def _pattern(vm: Machine, given: Arguments) -> Value:
    source = given.at(0)
    text = text_of(source)
    return source if isinstance(source, Pattern) else unknown_from(source) if text is None else Pattern(text)


def _new_hash(vm: Machine, given: Arguments) -> Value:
    return Obj(is_map=True, is_open=bool(given.positional or given.named))


def _new_list(vm: Machine, given: Arguments) -> Value:
    return vm.each(given.at(0), partial(to_list, vm))


FUNCTIONS: dict[str, Handler] = {
    "ENV.[]": _environment,
    "ENV.fetch": _environment,
    **dict.fromkeys(
        ("ENV.key?", "ENV.has_key?", "ENV.include?"),
        lambda _, given: common.setting(given.at(0), Const(False)),
    ),
    "File.join": _on_paths(lambda *parts: re.sub("/+", "/", "/".join(parts))),
    "File.expand_path": _on_paths(lambda path, start="": posixpath.normpath(posixpath.join(start, path))),
    "File.dirname": _on_paths(posixpath.dirname),
    "File.basename": _on_paths(_basename),
    "File.read": _read,
    "IO.read": _read,
    "File.exist?": partial(_is_kind, file=True, folder=True),
    "File.file?": partial(_is_kind, file=True, folder=False),
    "File.directory?": partial(_is_kind, file=False, folder=True),
    "Dir.exist?": partial(_is_kind, file=False, folder=True),
    "Dir.[]": _glob,
    "Dir.glob": _glob,
    "Dir.children": lambda vm, given: filesystem.list_folder(vm, as_text(given.at(0))),
    "Pathname.new": lambda _, given: _pathname(as_text(given.at(0))),
    "Regexp.new": _pattern,
    "Regexp.union": strings.union,
    "Regexp.escape": common.pure(re.escape),
    **dict.fromkeys(("CGI.escape", "URI.encode_www_form_component"), common.pure(quote_plus)),
    **dict.fromkeys(("CGI.unescape", "URI.decode_www_form_component"), common.pure(unquote_plus)),
    "Proc.new": lambda _, given: block_of(given) or NONE,
    "Hash.new": _new_hash,
    "Set.new": _new_list,
    "Array.wrap": _new_list,
}
