"""`middleware.ts`, or `proxy.ts` since version 16, and the matcher that selects its routes."""

import posixpath
import re
from typing import NamedTuple

from unwind_analysis.evaluate.branches import circumstance
from unwind_analysis.evaluate.values import NONE, Conditions, Obj, Value, is_none, text_of
from unwind_analysis.frameworks.nextjs.exports import exports_of
from unwind_analysis.frameworks.nextjs.files import Project, conventional
from unwind_analysis.limits import MAX_PATTERN_REPEATS
from unwind_analysis.routing.recorder import Recorder, flattened
from unwind_analysis.routing.records import Callee

_NAMES = ("middleware", "proxy")
_PARAMETER = re.compile(r"(/?):\w+(\((?:[^()]|\([^()]*\))*\))?([*+?]?)")
_TOKEN = re.compile(r"\\.|.")
_REPEATED_GROUP = re.compile(r"\)[*+{]")


class _Matcher(NamedTuple):
    """Without a pattern, it is not known what it matches."""

    pattern: re.Pattern[str] | None
    conditions: Conditions = ()


class Middleware(NamedTuple):
    callee: Callee | None = None
    matchers: tuple[_Matcher, ...] = ()

    def before(self, template: str) -> tuple[Callee, ...]:
        path = re.sub(r"\{[^{}]*\}", "0", template)
        ways = [when for pattern, when in self.matchers if pattern is None or pattern.fullmatch(path)]
        return (self.callee._replace(conditions=min(ways, key=len)),) if self.callee and ways else ()


def read_middleware(recorder: Recorder, project: Project, extensions: tuple[str, ...]) -> Middleware:
    vm = recorder.vm
    routes = conventional(vm.sources, project.folder, "app") or conventional(
        vm.sources, project.folder, "pages"
    )
    for name in _NAMES:
        paths = (posixpath.join(posixpath.dirname(routes or ""), f"{name}.{one}") for one in extensions)
        path = next(filter(vm.sources.is_file, paths), None)
        exports = {one.name: one for one in exports_of(vm, path, (name, "default", "config"))} if path else {}
        if export := exports.get(name) or exports.get("default"):
            listed = vm.member(exports["config"].value, "matcher") if "config" in exports else NONE
            doubt = (circumstance("if its matcher takes the request", export.at),)
            matchers = [_matcher(recorder, one, when, doubt) for when, one in flattened(listed)]
            return Middleware(Callee(name, definition=export.at, value=export.value), tuple(matchers))
    return Middleware()


def _matcher(recorder: Recorder, value: Value, conditions: Conditions, doubt: Conditions) -> _Matcher:
    if is_none(value):
        return _Matcher(re.compile(".*"))
    if isinstance(value, Obj):
        conditions += doubt if {"has", "missing"} & value.slots.keys() else ()
        value = recorder.vm.member(value, "source")
    source = text_of(value)
    pattern = compile_matcher(source) if source else None
    return _Matcher(pattern, conditions if pattern else conditions + doubt)


def compile_matcher(source: str) -> re.Pattern[str] | None:
    """Translate path-to-regexp's syntax, unless matching could take long."""
    repeats = (max(len(re.findall("[*+{]", arm)) for arm in group.split("|")) for group in source.split("("))
    if _REPEATED_GROUP.search(source) or sum(repeats) > MAX_PATTERN_REPEATS:
        return None
    spelled, position, depth = "", 0, 0
    while token := (not depth and _PARAMETER.match(source, position)) or _TOKEN.match(source, position):
        position = token.end()
        if token.re is _PARAMETER:
            slash, pattern, modifier = token.groups()
            inner = pattern or (".+" if modifier in ("*", "+") else "[^/]+")
            spelled += f"(?:{slash}{inner}){'?' * (modifier in ('*', '?'))}"
        else:
            depth += {"(": 1, ")": -1}.get(token[0], 0)
            spelled += r"\." if token[0] == "." and not depth else token[0]
    try:
        return re.compile(spelled.removesuffix("/") + "/?")
    except (re.error, OverflowError, RecursionError):
        return None
