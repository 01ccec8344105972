"""Go's built-in functions, and the parts of its libraries with which paths and route tables are made."""

import posixpath
import re
from collections.abc import Callable
from functools import partial

from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.members import column, copy_entries, entries, remove_entry
from unwind_analysis.evaluate.operators import concatenate, contains, distribute
from unwind_analysis.evaluate.values import (
    GAP,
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
    assume,
    derive,
    is_none,
    text_of,
    unknown_from,
)
from unwind_analysis.languages import common
from unwind_analysis.languages.common import first_argument, pure

_VERB = re.compile(r"%(?:\[(\d+)\])?([^a-zA-Z%]*[a-zA-Z%])")
_URL = re.compile(r"(?:(?P<Scheme>\w+)://(?P<Host>[^/?#]*))?(?P<Path>[^?#]*)")
_HTTP_METHODS = ("Get", "Head", "Post", "Put", "Patch", "Delete", "Connect", "Options", "Trace")

CONSTANTS: dict[str, str | int] = {
    **{f"net/http.Method{name}": name.upper() for name in _HTTP_METHODS},
    "time.Millisecond": 10**6,
    "time.Second": 10**9,
    "time.Minute": 60 * 10**9,
    "time.Hour": 3600 * 10**9,
}


class _Once(Native):
    def __init__(self) -> None:
        super().__init__()
        self._is_done = False

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return Builtin(self._do) if name == "Do" else None

    def _do(self, vm: Machine, given: Arguments) -> Value:
        if not self._is_done:
            self._is_done = True
            vm.call(given.at(0))
        return NONE


class _Builder(Native):
    """A `strings.Builder`."""

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        text = vm.read(self, "<text>") or Const("")
        return Builtin(lambda _, given: text if name == "String" else self._write(vm, text, name, given))

    def _write(self, vm: Machine, text: Value, method: str, given: Arguments) -> Value:
        if method.startswith("Write"):
            vm.write(self, "<text>", concatenate(vm, [text, given.at(0)]))
        return Unknown("it is computed at run time")


def elements(vm: Machine, value: Value) -> list[Value]:
    """A nil slice has none."""
    return [] if is_none(value) else vm.items(value)


def is_unset(value: Value) -> bool:
    """Say whether the value is a text setting without a default. It reads as empty, but is no path."""
    return isinstance(value, Const) and value.value is None and value.assumed is not None


def _length(vm: Machine, given: Arguments) -> Value:
    def measure(value: Value) -> Value:
        if isinstance(value, Seq | Obj):
            return common.length(Seq(vm.items(value)))
        if isinstance(value, Const) and isinstance(value.value, str | None):
            return Const(len(value.value or ""), (), value.assumed)
        return unknown_from(value)

    return vm.each(given.at(0), measure)


def _append(vm: Machine, given: Arguments) -> Value:
    return vm.new_list(elements(vm, given.at(0)) + given.positional[1:])


def _extend(vm: Machine, given: Arguments) -> Value:
    """`list = append(list, …)`. In a branch it adds to the list itself, or each branch would double it."""
    target = given.at(0)
    if not isinstance(target, Seq) or not vm.conditions_since(target.born):
        return _append(vm, given)
    vm.append(target, given.positional[1:])
    return target


def _copy(vm: Machine, given: Arguments) -> Value:
    # `make` gives an empty list whatever the length, so copies come one after the other.
    if isinstance(target := given.at(0), Seq):
        vm.append(target, elements(vm, given.at(1)))
    return Unknown("it is computed at run time")


def _delete(vm: Machine, given: Arguments) -> Value:
    remove_entry(vm, given.at(0), given.at(1))
    return NONE


def _format(vm: Machine, given: Arguments) -> Value:
    template, *values = given.positional or [NONE]
    if not isinstance(template, Const) or not isinstance(template.value, str):
        return unknown_from(template)
    parts: list[Value] = []
    end = position = 0
    for verb in _VERB.finditer(template.value):
        parts.append(Const(template.value[end : verb.start()], template.sources, template.assumed))
        end, position = verb.end(), int(verb[1]) - 1 if verb[1] else position
        if verb[2] == "%":
            parts.append(Const("%"))
            continue
        is_plain = verb[2] in ("s", "d", "v") and 0 <= position < len(values)
        parts.append(values[position] if is_plain else Unknown("it is formatted at run time"))
        position += 1
    return concatenate(vm, [*parts, Const(template.value[end:], template.sources, template.assumed)])


def _clean(path: str) -> str:
    return re.sub("^//", "/", posixpath.normpath(path))


def _reshaped(change: Callable[[str], str], text: Value) -> Value:
    """Apply to a text that may have gaps a change that keeps them."""
    if isinstance(text, Unknown) and text.text and GAP in (changed := change(text.text)):
        return Unknown(text.reason, changed, text.sources)
    if isinstance(text, Const) and isinstance(text.value, str):
        return Const(change(text.value), text.sources, text.assumed)
    return unknown_from(text)


def _join_paths(vm: Machine, given: Arguments) -> Value:
    def join(parts: list[Value]) -> Value:
        joined = common.join(vm, Const("/"), [part for part in parts if text_of(part) != ""])
        return _reshaped(lambda text: text and _clean(text), joined)

    return distribute(vm, given.positional, join)


def _on_text(function: Callable[..., object]) -> Handler:
    """Like `pure`, but trimming a setting that is not set leaves it not set."""
    handle = pure(function)
    return lambda vm, given: given.at(0) if is_unset(given.at(0)) else handle(vm, given)


def _cut(text: str, separator: str) -> tuple[str, str, bool]:
    before, found, after = text.partition(separator)
    return before, after, bool(found)


def _parse_url(vm: Machine, given: Arguments) -> Value:
    def parse(text: Value) -> Value:
        match = _URL.match("" if is_unset(text) else text_of(text) or "")
        if not isinstance(text, Const) or not match:
            return unknown_from(text)
        url = Obj(slots={name: derive(part or "", [text]) for name, part in match.groupdict().items()})
        url.slots["EscapedPath"] = Builtin(lambda *_: url.slots["Path"])
        url.slots["String"] = Builtin(lambda *_: text)
        return url

    return Seq([vm.each(given.at(0), parse), NONE])


def _environment(vm: Machine, given: Arguments) -> Value:
    return common.setting(given.at(0), NONE)


def _look_up_environment(vm: Machine, given: Arguments) -> Value:
    return Seq([_environment(vm, given), common.setting(given.at(0), Const(False))])


def flag(name: Value, default: Value) -> Value:
    """A flag always has a default, even if that is the text of a variable that nothing has set."""
    return assume(Const("") if is_unset(default) else default, f"-{text_of(name) or 'flag'}")


def _first_set(vm: Machine, given: Arguments) -> Value:
    setting = None
    for value in given.positional:
        if not isinstance(value, Const) or value.value:
            return assume(value, setting)
        setting = setting or value.assumed
    return given.at(len(given.positional) - 1) if given.positional else NONE


def _reverse(vm: Machine, given: Arguments) -> Value:
    if isinstance(target := given.at(0), Seq):
        target.items.reverse()
    return NONE


def _backward(vm: Machine, given: Arguments) -> Value:
    return vm.new_list(elements(vm, given.at(0))[::-1])


def _map_column(position: int, vm: Machine, given: Arguments) -> Value:
    return vm.new_list(column(vm, entries(vm, given.at(0)), position))


def _copy_map(vm: Machine, given: Arguments) -> Value:
    if isinstance(target := given.at(0), Obj):
        copy_entries(vm, target, given.at(1))
    return NONE


BUILTINS: dict[str, Handler] = {
    "len": _length,
    "append": _append,
    "<extend>": _extend,
    "copy": _copy,
    "delete": _delete,
}

FUNCTIONS: dict[str, Handler] = {
    "fmt.Sprintf": _format,
    "fmt.Sprint": lambda vm, given: concatenate(vm, given.positional),
    "path.Join": _join_paths,
    "path/filepath.Join": _join_paths,
    "path.Clean": lambda vm, given: _reshaped(_clean, given.at(0)),
    "net/url.JoinPath": lambda vm, given: Seq([_join_paths(vm, given), NONE]),
    "net/url.Parse": _parse_url,
    "strconv.Itoa": pure(str),
    "strings.Builder{}": lambda *_: _Builder(),
    "strings.Contains": pure(str.__contains__),
    "strings.Cut": pure(_cut),
    "strings.EqualFold": pure(lambda first, second: first.lower() == second.lower()),
    "strings.Fields": pure(str.split),
    "strings.HasPrefix": pure(str.startswith),
    "strings.HasSuffix": pure(str.endswith),
    "strings.Index": pure(str.find),
    "strings.Join": lambda vm, given: common.join(vm, given.at(1), elements(vm, given.at(0))),
    "strings.Replace": _on_text(str.replace),
    "strings.ReplaceAll": _on_text(str.replace),
    "strings.Split": pure(str.split),
    "strings.SplitN": pure(lambda text, separator, count: text.split(separator, count - 1)),
    "strings.ToLower": _on_text(str.lower),
    "strings.ToUpper": _on_text(str.upper),
    "strings.Trim": _on_text(str.strip),
    "strings.TrimLeft": _on_text(str.lstrip),
    "strings.TrimPrefix": _on_text(str.removeprefix),
    "strings.TrimRight": _on_text(str.rstrip),
    "strings.TrimSpace": _on_text(str.strip),
    "strings.TrimSuffix": _on_text(str.removesuffix),
    "os.Getenv": _environment,
    "os.LookupEnv": _look_up_environment,
    "cmp.Or": _first_set,
    "slices.Backward": _backward,
    "slices.Clip": first_argument,
    "slices.Clone": _append,
    "slices.Collect": first_argument,
    "slices.Concat": lambda vm, given: vm.new_list(
        [x for one in given.positional for x in elements(vm, one)]
    ),
    "slices.Contains": lambda vm, given: contains(vm, given.at(0), given.at(1)),
    "slices.Reverse": _reverse,
    "slices.Sorted": lambda vm, given: vm.new_list(common.in_order(elements(vm, given.at(0)))),
    "maps.Copy": _copy_map,
    "maps.Keys": partial(_map_column, 0),
    "maps.Values": partial(_map_column, 1),
    "time.Duration": first_argument,
    "sync.Once{}": lambda *_: _Once(),
    "sync.OnceFunc": first_argument,
    "sync.OnceValue": first_argument,
    **{
        f"{package}.{kind}": lambda _, given: flag(given.at(0), given.at(len(given.positional) - 2))
        for package in ("flag", "flag.NewFlagSet()", "github.com/spf13/pflag")
        for kind in ("String", "Bool", "Int", "StringP", "BoolP", "IntP")
    },
}
