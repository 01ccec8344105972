"""The packages that start-up code finds and loads a folder of routes with."""

import posixpath
import re
from fnmatch import fnmatchcase

from unwind_analysis.evaluate import members
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Closure,
    Const,
    Handler,
    Module,
    Native,
    Obj,
    Seq,
    Unknown,
    Value,
    derive,
    innermost_function,
    is_none,
    text_of,
)
from unwind_analysis.languages import common, filesystem
from unwind_analysis.languages.javascript.files import calling_file, working_folder
from unwind_analysis.limits import MAX_PATH_VARIANTS

_ALTERNATIVES = re.compile(r"\{([^{}]*,[^{}]*)\}|@\(([^()]*)\)")
_ALL_BUT = re.compile(r"!\(([^()]*)\)")
_SCRIPTS = (".js", ".ts")
_NOT_KNOWN = "a folder is searched at run time"


def _glob(vm: Machine, given: Arguments) -> Value:
    options = given.at(1) if isinstance(given.at(1), Obj) else NONE
    cwd = vm.member(options, "cwd")
    start = working_folder(vm) if is_none(cwd) else text_of(cwd)
    wanted, ignored = _patterns(given.at(0)), _patterns(vm.member(options, "ignore"))
    found: Value = Unknown(_NOT_KNOWN)
    if start is not None and wanted is not None and ignored is not None:
        start = posixpath.join(working_folder(vm), start)
        ignored += [pattern[1:] for pattern in wanted if pattern.startswith("!")]
        is_absolute = _is_true(vm.member(options, "absolute"))
        found = _search(vm, start, wanted, ignored, is_absolute=is_absolute)
    if innermost_function(callback := given.get(2) or given.at(1)):
        vm.call(callback, NONE, found)
    return found


def _search(vm: Machine, start: str, wanted: list[str], ignored: list[str], *, is_absolute: bool) -> Value:
    unwanted = [
        posixpath.normpath(one if one.startswith("**") else posixpath.join(start, one)) for one in ignored
    ]
    paths: list[str] = []
    for pattern in (one for one in wanted if not one.startswith("!")):
        full = posixpath.normpath(posixpath.join(start, pattern))
        matches = filesystem.glob(vm, Const(_ALL_BUT.sub("*", full)))
        # `!(a|b)` matches what `*` does, less what `@(a|b)` does.
        excepted = _patterns(Const(full.replace("!(", "@("))) if "!(" in full else None
        if not isinstance(matches, Seq):
            return matches
        for path in filter(None, map(text_of, matches.items)):
            if not any(
                fnmatchcase(path, one) or fnmatchcase(path, one.replace("**/", ""))
                for one in unwanted + (excepted or [])
            ):
                own = ("./" if pattern.startswith("./") else "") + posixpath.relpath(path, start)
                paths.append(path if is_absolute or pattern.startswith("/") else own)
    return vm.new_list([Const(path) for path in dict.fromkeys(paths)])


def _patterns(value: Value) -> list[str] | None:
    """Return a pattern or a list of them with `{a,b}` spelled out, or None if one is not known."""
    given = (
        []
        if is_none(value)
        else [text_of(one) for one in (value.items if isinstance(value, Seq) else [value])]
    )
    pending, plain = list(filter(None, given)), list[str]()
    if len(pending) < len(given):
        return None
    while pending and len(pending) + len(plain) <= MAX_PATH_VARIANTS:
        pattern = pending.pop(0)
        if group := _ALTERNATIVES.search(pattern):
            options = re.split("[,|]", group[1] or group[2])
            pending += [pattern[: group.start()] + one + pattern[group.end() :] for one in options]
        else:
            plain.append(pattern)
    return None if pending else plain


def _require_directory(vm: Machine, given: Arguments) -> Value:
    has_folder = len(given.positional) > 1 and not isinstance(given.at(1), Obj)
    options, importer = given.at(1 + has_folder), calling_file(vm)
    location = text_of(given.at(1)) if has_folder else "."
    own_folder = filesystem.absolute(vm.sources, posixpath.dirname(importer))
    top = location and filesystem.relative(vm.sources, posixpath.join(own_folder, location))
    if top is None or not vm.sources.is_folder(top):
        return Unknown(_NOT_KNOWN)

    def passes(name: str, path: str) -> bool:
        rule, location = vm.member(options, name), Const(filesystem.absolute(vm.sources, path))
        test = rule if innermost_function(rule) else vm.member(rule, "test")
        return name == "include" if is_none(rule) else _is_true(vm.call(test, location))

    def load(folder: str) -> Value:
        loaded = Obj()
        for name in vm.sources.entries(folder) or ():
            vm.budget.step()
            path, (stem, suffix) = posixpath.join(folder, name), posixpath.splitext(name)
            if vm.sources.is_folder(path):
                recurses = is_none(option := vm.member(options, "recurse")) or _is_true(option)
                loaded.slots.update({name: load(path)} if recurses else {})
            elif (
                suffix in _SCRIPTS
                and path != importer
                and passes("include", path)
                and not passes("exclude", path)
            ):
                module = _require(vm, path)
                visit = vm.member(options, "visit")
                visited = NONE if is_none(visit) else vm.call(visit, module)
                loaded.slots[stem] = module if is_none(visited) else visited
        return loaded

    return load(top)


class _Consign(Native):
    """consign and express-load call each script with the application, and keep the result on it."""

    def __init__(self, vm: Machine, options: Value) -> None:
        super().__init__()
        cwd = text_of(vm.member(options, "cwd")) or ""
        self._folder = posixpath.join(working_folder(vm), cwd)
        self._scripts: list[str] = []
        self._is_known = True

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name in ("include", "then", "exclude"):
            return Builtin(lambda _, given: self.select(vm, given.at(0), is_wanted=name != "exclude"))
        return Builtin(self._into) if name == "into" else None

    def select(self, vm: Machine, entity: Value, *, is_wanted: bool = True) -> Value:
        name = text_of(entity)
        path = name and filesystem.relative(vm.sources, posixpath.join(self._folder, name))
        self._is_known &= bool(path)
        found = _scripts_at(vm, path) if path else []
        kept = [*self._scripts, *found] if is_wanted else [one for one in self._scripts if one not in found]
        self._scripts = list(dict.fromkeys(kept))
        return self

    def _into(self, vm: Machine, given: Arguments) -> Value:
        if not self._is_known:
            vm.call_with(Unknown(_NOT_KNOWN, is_lost_module=True), given)
        for path in self._scripts:
            script = _require(vm, path)
            script = vm.member(script, "default") if isinstance(script, Module) else script
            place = posixpath.relpath(filesystem.absolute(vm.sources, path), self._folder)
            *folders, name = posixpath.splitext(place)[0].split("/")
            holder = given.at(0)
            for folder in folders:
                if not isinstance(vm.member(holder, folder), Obj):
                    members.set_member(vm, holder, folder, Obj())
                holder = vm.member(holder, folder)
            made = vm.call(script, *given.positional) if isinstance(script, Closure) else script
            members.set_member(vm, holder, name, made)
        return self


def _scripts_at(vm: Machine, path: str) -> list[str]:
    vm.budget.step()
    if vm.sources.is_folder(path):
        names = vm.sources.entries(path) or ()
        return [script for name in names for script in _scripts_at(vm, posixpath.join(path, name))]
    return [one for one in (path, f"{path}.js") if one.endswith(_SCRIPTS) and vm.sources.is_file(one)]


def _require(vm: Machine, path: str) -> Value:
    require = vm.language.global_name(vm, "require", vm.module(path)) or NONE
    return vm.call(require, Const(filesystem.absolute(vm.sources, path)))


def _require_dir(vm: Machine, given: Arguments) -> Value:
    recurses = Const(_is_true(vm.member(given.at(1), "recurse")))
    return _require_directory(
        vm, Arguments([NONE, given.get(0) or Const("."), Obj(slots={"recurse": recurses})])
    )


def _require_all(vm: Machine, given: Arguments) -> Value:
    options = given.at(0)
    if not isinstance(options, Obj):
        return _require_directory(vm, Arguments([NONE, options]))
    if options.slots.keys() & {"filter", "map"}:
        return Unknown(_NOT_KNOWN)
    same = Obj(slots={"recurse": vm.member(options, "recursive"), "visit": vm.member(options, "resolve")})
    return _require_directory(vm, Arguments([NONE, vm.member(options, "dirname"), same]))


def _is_true(value: Value) -> bool:
    return isinstance(value, Const) and bool(value.value)


def _beside(url: str, *parts: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(url.removeprefix("file://")), *parts))


def _url(vm: Machine, given: Arguments) -> Value:
    """Only a file's URL is modelled, as in `new URL("./routes", import.meta.url)`."""
    *relative, base = [text_of(one) or "" for one in given.positional[:2]] or [""]
    if not base.startswith("file://") or not all(relative):
        return Unknown("it is a URL")
    path = _beside(base, *relative) if relative else base.removeprefix("file://")
    path += "/" if relative and relative[0].endswith(("/", ".")) else ""
    href = derive(f"file://{path}", given.positional)
    return Obj(
        slots={"href": href, "pathname": Const(path), "toString": Builtin(lambda *_: href)}, is_open=True
    )


FUNCTIONS: dict[str, Handler] = {
    **{
        f"{package}{member}": _glob
        for package in ("glob", "fast-glob", "globby", "tinyglobby")
        for member in ("", ".sync", ".glob", ".globSync", ".glob.sync", ".globby", ".globbySync")
    },
    "require-directory": _require_directory,
    "require-dir": _require_dir,
    "require-all": _require_all,
    "consign": lambda vm, given: _Consign(vm, given.at(0)),
    "express-load": lambda vm, given: _Consign(vm, given.at(1)).select(vm, given.at(0)),
    "desm": common.pure(_beside),
    "desm.join": common.pure(_beside),
    "desm.dirname": common.pure(_beside),
    "URL": _url,
    "url.URL": _url,
}
