"""Reads of the environment, of Rails' configuration and of its credentials."""

import re

from unwind_analysis import ir
from unwind_analysis.detail.chains import Link, chain_of, texts_of
from unwind_analysis.effects.ruby.reading import known_text, origin_name, receiver_node, spelled
from unwind_analysis.evaluate.values import Const, Value
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.spelling import is_secret
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.shapes.steps import Step

_VARIABLE = re.compile(r"[A-Z][A-Z0-9_]*")
_PICKING = ("[]", "dig", "fetch")
# Each with the start of its keys.
_STORES = {
    ("configuration",): (),
    ("application", "config"): (),
    ("application", "credentials"): ("credentials",),
    ("application", "secrets"): ("secrets",),
    ("application", "config_for"): (),
}
# What is called on a setting's value, and so is no part of its key.
_OF_VALUES = re.compile(
    r".*[?=]|to_\w+|each\w*|\w+_keys|with_\w+|map|select|reject|find|first|last|size|length|count|keys|values"
    r"|join|split|strip|chomp|downcase|upcase|g?sub|merge|slice|except|call|new|sample|ago|from_now|seconds"
    r"|minutes|hours|days|megabytes|<.*"
)


class Settings(Effect):
    name = "ruby-settings"
    title = "Settings"
    covers = "`ENV`, `Rails.configuration`, `config_for`, credentials and secrets, and the Config gem"
    omits = "The values that initializers and YAML files give"

    def foreign(self, call: Call) -> Value | None:
        if call.path in ("ENV.[]", "ENV.fetch"):
            return _read(call, known_text(call.arguments.get(0)))
        root = origin_name(call.callee) if call.path else ""
        if root not in ("Rails", "Settings") or call.path.startswith(f"{root}::"):
            return None
        links = chain_of(call.callee).links[:-1]
        key = _key([*links, Link(call.name, call.arguments, None)], is_rails=root == "Rails")
        if not key:
            return None
        earlier = call.tracer.spell.steps.get(id(receiver_node(call)))
        if earlier and earlier.kind == "config" and earlier in call.tracer.current:
            call.tracer.current.remove(earlier)
        return _read(call, key)

    def observe(self, tracer: Tracer, node: ir.Member | ir.Index | ir.Name, value: Value) -> Step | None:
        """A constant that holds a variable of the environment was set before the request."""
        is_constant = isinstance(node, ir.Member) and node.name.isupper()
        if not (is_constant and isinstance(value, Const) and _VARIABLE.fullmatch(value.assumed or "")):
            return None
        is_hidden = value.value is None or is_secret(value.assumed or "", value.value)
        return Step(
            "config", value.assumed, expression=None if is_hidden else tracer.spell(ir.Literal(value.value))
        )


def _read(call: Call, key: str | None) -> Value:
    default = call.arguments.get(1) if call.name == "fetch" else None
    is_shown = default and key and not is_secret(key, known_text(default))
    step = call.tracer.add(Step("config", key, expression=spelled(call, 1) if is_shown else None))
    call.stands_for(step)
    return call.proceed()


def _key(links: list[Link], *, is_rails: bool) -> str | None:
    words: list[str] = []
    if is_rails:
        names = tuple(one.name for one in links)
        start = next((one for one in _STORES if names[: len(one)] == one), None)
        if start is None:
            return None
        given, links = links[len(start) - 1].arguments, links[len(start) :]
        words = [*_STORES[start], *(texts_of(given.get(0)) if given else ())]
    for name, given, _ in links:
        positional = given.positional if given else []
        keys = [known_text(one) for one in (positional[:1] if name == "fetch" else positional)]
        if not all(keys) or (name not in _PICKING and (keys or _OF_VALUES.fullmatch(name))):
            return None
        words += filter(None, keys) if name in _PICKING else [name.rstrip("!")]
    return ".".join(words) if links and words != ["x"] else None
