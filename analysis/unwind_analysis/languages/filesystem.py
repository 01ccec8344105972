"""The workspace as the evaluated program sees it, for routes that are loaded from a folder.

Programs see it under a made-up root, so that no path of the real machine reaches a result.
"""

import posixpath
from fnmatch import fnmatchcase

from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.semantics import Sources
from unwind_analysis.evaluate.values import Const, Unknown, Value, derive, text_of, unknown_from


def absolute(sources: Sources, path: str) -> str:
    return posixpath.join("/workspace", sources.root_name, path).rstrip("/")


def relative(sources: Sources, location: str) -> str | None:
    """Return the workspace path of a location. A relative one is taken to start at the root."""
    root = absolute(sources, "")
    full = posixpath.normpath(posixpath.join(root, location))
    return full[len(root) + 1 :] if f"{full}/".startswith(f"{root}/") else None


def join(folder: str, name: str) -> str | None:
    """Join workspace paths, or return None if the result leaves the workspace."""
    path = posixpath.normpath(posixpath.join(folder, name))
    return None if f"{path}/".startswith(("../", "/")) else "" if path == "." else path


def ancestors(path: str) -> list[str]:
    """Return the folders that hold a path, the nearest first."""
    folders = []
    while path:
        path = posixpath.dirname(path)
        folders.append(path)
    return folders


def locate(vm: Machine, location: Value) -> str | None:
    text = text_of(location)
    return None if text is None else relative(vm.sources, text)


def list_folder(vm: Machine, location: Value, *, recursive: bool = False) -> Value:
    folder = locate(vm, location)
    if folder is None or not vm.sources.is_folder(folder):
        return Unknown("a folder is listed at run time")
    names = _descendants(vm, folder) if recursive else vm.sources.entries(folder) or ()
    return vm.new_list([derive(name, [location]) for name in names])


def is_kind(vm: Machine, location: Value, *, file: bool, folder: bool) -> Value:
    """Only a yes is certain, since the workspace lists just the kinds of file that Unwind reads."""
    path = locate(vm, location)
    if path is not None and vm.sources.is_file(path):
        return Const(file)
    if path is not None and vm.sources.is_folder(path):
        return Const(folder)
    return unknown_from(location)


def glob(vm: Machine, pattern: Value) -> Value:
    text = text_of(pattern)
    if text is None:
        return unknown_from(pattern)
    parts = text.split("/")
    fixed = next((n for n, part in enumerate(parts) if set(part) & set("*?[{(")), len(parts) - 1)
    start = "/".join(parts[:fixed])
    folder = relative(vm.sources, start)
    if folder is None or not vm.sources.is_folder(folder) or set(text) & set("{("):
        return Unknown("a folder is searched at run time")
    names = [name for name in _descendants(vm, folder) if _matches(name.split("/"), parts[fixed:])]
    return vm.new_list([derive(posixpath.join(start, name), [pattern]) for name in names])


def _descendants(vm: Machine, folder: str) -> list[str]:
    found = []
    for name in vm.sources.entries(folder) or ():
        vm.budget.step()
        found += [name, *(f"{name}/{below}" for below in _descendants(vm, posixpath.join(folder, name)))]
    return found


def _matches(names: list[str], pattern: list[str]) -> bool:
    if not names or not pattern:
        return not names and not pattern
    if pattern[0] == "**":
        return _matches(names, pattern[1:]) or _matches(names[1:], pattern)
    return fnmatchcase(names[0], pattern[0]) and _matches(names[1:], pattern[1:])
