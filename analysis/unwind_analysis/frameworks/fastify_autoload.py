"""@fastify/autoload, which registers the files of a folder under prefixes made of its subfolders' names."""

from __future__ import annotations

import posixpath
import re
from dataclasses import replace
from typing import TYPE_CHECKING

from unwind_analysis.evaluate.branches import circumstance, truth
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.members import copy_entries, find_member
from unwind_analysis.evaluate.operators import concatenate
from unwind_analysis.evaluate.values import (
    Builtin,
    Const,
    Library,
    Module,
    Obj,
    Pattern,
    Unknown,
    Value,
    innermost_function,
    is_none,
    text_of,
)
from unwind_analysis.frameworks.node_routers import is_on
from unwind_analysis.routing.places import current_call

if TYPE_CHECKING:
    from unwind_analysis.frameworks.fastify import FastifyContext

_SCRIPT = re.compile(r"(?<!\.d)(?<!\.test)(?<!\.spec)\.[cm]?[jt]s$")
_DEFAULT_PATTERNS = {
    "scriptPattern": Pattern(""),
    "indexPattern": Pattern(r"^index\.[cm]?[jt]s$", "i"),
    "autoHooksPattern": Pattern(r"^[_.]?auto_?hooks\.[cm]?[jt]s$", "i"),
}


class Autoload:
    def __init__(self, vm: Machine, context: FastifyContext, options: Value) -> None:
        self._vm = vm
        self._context = context
        self._options = options
        # The calling file's folder, as the workspace names it and as the program sees it.
        caller = vm.module(current_call(vm).path)
        self._here = posixpath.dirname(caller.path)
        self._dirname = text_of(vm.language.global_name(vm, "__dirname", caller)) or "/"
        self._root = self._source_folder(text_of(vm.call(Library("path.resolve"), vm.member(options, "dir"))))

    def run(self) -> None:
        if self._root is not None and self._vm.sources.is_folder(self._root):
            self._load_folder(self._root, Const(""), [], 0)
        elif self._root is None or not self._is_beside_the_code(self._root):
            lost = Unknown("the folder to load was not found")
            self._context.add_unknown(self._vm, lost, self._option("options"))

    def _source_folder(self, location: str | None) -> str | None:
        """The location may be that of the build's output."""
        if location is None:
            return None
        folder = posixpath.normpath(posixpath.join(self._here, posixpath.relpath(location, self._dirname)))
        folder = "" if folder == "." else folder
        is_there = self._vm.sources.is_folder(folder)
        return folder if is_there else re.sub(r"(^|/)(dist|build)(/src)?(?=/)", r"\1src", folder)

    def _is_beside_the_code(self, folder: str) -> bool:
        """The workspace lists no folder without sources, such as the `plugins` of a new project."""
        return posixpath.dirname(folder) == self._here

    def _load_folder(self, folder: str, prefix: Value, hooks: list[str], depth: int) -> None:
        vm = self._vm
        vm.budget.step()
        paths = {name: posixpath.join(folder, name) for name in sorted(vm.sources.entries(folder) or ())}
        scripts = [name for name, path in paths.items() if _SCRIPT.search(name) and vm.sources.is_file(path)]
        own_hooks = [name for name in scripts if self._passes("autoHooksPattern", name)]
        if own_hooks and self._is_on("autoHooks"):
            hooks = [*([] if self._is_on("overwriteHooks") else hooks), paths[own_hooks[0]]]
        context = self._context
        if hooks:
            context = context.new_child([context.recorder.implied_piece()])
        for path in hooks:
            context.run_plugin(vm, vm.member(vm.module(path), "default"), Obj())
        index = [name for name in scripts if self._passes("indexPattern", name)][:1]
        for name in index or scripts:
            is_wanted = name not in own_hooks and self._passes("scriptPattern", name) is not False
            if index or (is_wanted and not self._is_ignored(paths[name])):
                self._filter_and_load(context, paths[name], prefix)
        limit = self._option("maxDepth")
        if isinstance(limit, Const) and isinstance(limit.value, int) and limit.value <= depth:
            return
        for path in paths.values():
            if vm.sources.is_folder(path) and not self._is_ignored(path):
                below = concatenate(vm, [prefix, Const("/"), self._segment(path)])
                self._load_folder(path, below, hooks if self._is_on("cascadeHooks") else [], depth + 1)

    def _segment(self, folder: str) -> Value:
        vm, rule = self._vm, self._option("dirNameRoutePrefix")
        parent, name = posixpath.split(folder)
        if innermost_function(rule):
            location = posixpath.join(self._dirname, posixpath.relpath(f"/{parent}", f"/{self._here}"))
            segment = vm.call(rule, Const(posixpath.normpath(location)), Const(name))
            return vm.each(segment, lambda one: Const("") if truth(vm, one).guess is False else one)
        return Const("" if _is_false(rule) else name)

    def _filter_and_load(self, context: FastifyContext, path: str, prefix: Value) -> None:
        own = f"/{self._below_root(path)}"
        is_matched = is_none(self._option("matchFilter")) or self._passes("matchFilter", own)
        is_ignored = not is_none(self._option("ignoreFilter")) and self._passes("ignoreFilter", own)
        if is_matched is False or is_ignored:
            return
        doubt = circumstance(f"if {path} passes the filters", current_call(self._vm))
        with self._vm.under((doubt,) if None in (is_matched, is_ignored) else ()):
            self._load_file(context, self._vm.module(path), prefix)

    def _load_file(self, context: FastifyContext, module: Module, folder_prefix: Value) -> None:
        vm = self._vm
        plugin = find_member(vm, module, "default")
        if plugin is None or _is_false(self._export(module, "autoload")):
            return
        if isinstance(plugin, Obj) and "method" in plugin.slots:
            route = plugin
            plugin = Builtin(lambda _, given: vm.call(vm.member(given.at(0), "route"), route))
        if not (isinstance(plugin, Builtin | Library | Unknown) or innermost_function(plugin)):
            return
        options, config = Obj(), self._export(module, "autoConfig")
        copy_entries(vm, options, vm.call(config, context) if innermost_function(config) else config)
        copy_entries(vm, options, self._option("options"))
        options.slots["prefix"] = self._prefix(module, vm.member(options, "prefix"), folder_prefix)
        if _is_false(self._option("encapsulate")) and innermost_function(plugin):
            context.run_plugin(vm, plugin, options)
        else:
            context.register(vm, plugin, options, is_derived=True)

    def _prefix(self, module: Module, configured: Value, folder_prefix: Value) -> Value:
        vm = self._vm
        prefix, own = self._export(module, "prefixOverride"), self._export(module, "autoPrefix")
        if is_none(prefix):
            parts = [folder_prefix] if is_none(own) else [own]
            if not is_none(own) and self._is_on("appendAutoPrefix"):
                parts = [folder_prefix, Const("/"), own]
            prefix = concatenate(vm, parts if is_none(configured) else [configured, *parts])
        return vm.each(prefix, self._respell)

    def _respell(self, prefix: Value) -> Value:
        text = prefix.text if isinstance(prefix, Unknown) else text_of(prefix)
        if text is None:
            return prefix
        text = re.sub("/+", "/", text).removesuffix("/")
        if self._is_on("routeParams"):
            text = text.replace("__", ":") if "__" in text else text.replace("/_", "/:")
        if isinstance(prefix, Const):
            return replace(prefix, value=text)
        return replace(prefix, text=text) if isinstance(prefix, Unknown) else prefix

    def _export(self, module: Module, name: str) -> Value:
        """A setting stands on the plugin or beside it."""
        vm = self._vm
        plugin = vm.member(module, "default")
        holders = (plugin, module) if innermost_function(plugin) else (module,)
        found = (find_member(vm, holder, name) for holder in holders)
        known = (one for one in found if one and not is_none(one) and not _is_only_a_name(one, name))
        return next(known, Const(None))

    def _is_ignored(self, path: str) -> bool:
        has_pattern = not is_none(self._option("ignorePattern"))
        return has_pattern and bool(self._passes("ignorePattern", self._below_root(path)))

    def _passes(self, option: str, name: str) -> bool | None:
        """Apply a filter. It may have been written for the compiled file, so that name counts too."""
        vm, rule = self._vm, self._option(option)
        rule = _DEFAULT_PATTERNS[option] if is_none(rule) else rule
        outcomes = set()
        for spelled in map(Const, dict.fromkeys((name, re.sub(r"(\.[cm]?)ts$", r"\1js", name)))):
            if text_of(rule) is not None:
                outcome = vm.call(vm.member(spelled, "includes"), rule)
            else:
                outcome = vm.call(vm.member(rule, "test") if isinstance(rule, Pattern) else rule, spelled)
            outcomes.add(truth(vm, outcome).guess)
        return True if True in outcomes else None if None in outcomes else False

    def _below_root(self, path: str) -> str:
        return posixpath.relpath(f"/{path}", f"/{self._root}")

    def _option(self, name: str) -> Value:
        """Where the options are only partly known, those that were not seen keep their defaults."""
        options = self._options
        is_given = isinstance(options, Obj) and name in options.slots
        return self._vm.member(options, name) if is_given else Const(None)

    def _is_on(self, name: str) -> bool:
        return is_on(self._vm, self._options, name)


def _is_false(value: Value) -> bool:
    return isinstance(value, Const) and value.value is False


def _is_only_a_name(value: Value, name: str) -> bool:
    """A module that passes on a library's exports seems to have every member."""
    return isinstance(value, Library) and value.path.endswith(f".{name}")
