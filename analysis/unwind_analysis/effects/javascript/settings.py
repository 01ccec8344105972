"""The settings that a request reads."""

import json
import re
from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail.chains import option_of
from unwind_analysis.detail.session import Session
from unwind_analysis.effects.javascript.reading import bare, known_text, library_of
from unwind_analysis.evaluate.values import Const, Value
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.machine import tracer_of
from unwind_analysis.flows.spelling import is_secret
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.languages.javascript.settings import Config, Environment
from unwind_analysis.shapes.steps import Step

_SERVICES = re.compile(r"@nestjs/config\b.*\.ConfigService|config\.get$|(convict|nconf)\b")
_HOLDERS = re.compile(r"conf|settings|\benv\b", re.IGNORECASE)
_DEFAULT = re.compile(
    rb"""env(?:\.|\[["'])(\w+)["'\]]*(?:, ?10)?\)?\s*(?:\|\||\?\?)\s*"""
    rb"""(?:"([^"\\\n]*)"|'([^'\\\n]*)'|(-?[\d.]+|true|false))(?=\s*(?:[,;)}]|$))""",
    re.MULTILINE,
)

# For each variable, its default in each file that gives it one.
_Defaults = dict[str, dict[str, str]]


class Settings(Effect):
    name = "javascript-settings"
    title = "Settings in JavaScript"
    covers = "`process.env`, constants that are made from it, Nest's `ConfigService`, node-config and convict"
    omits = "The defaults that Nest's factories give, and a variable without a default that start-up converts"
    calls = frozenset({"get", "getOrThrow"})

    def perform(self, call: Call) -> Value | None:
        key, is_tree = known_text(call.arguments.get(0)), isinstance(call.receiver, Config)
        if not key or call.is_own or not (is_tree or _SERVICES.match(library_of(self.session, call.callee))):
            return None
        result, given = call.proceed(), call.arguments.get(1)
        default = result if is_tree else None if option_of(self.vm, given, "infer") else given
        call.stands_for(
            call.tracer.add(Step("config", key, expression=self._shown(call.tracer, key, default)))
        )
        return result

    def observe(self, tracer: Tracer, node: ir.Member | ir.Index | ir.Name, value: Value) -> Step | None:
        """A value that is derived from a setting has that setting's name, but is spelled as it is written."""
        if not isinstance(value, Const) or not (key := value.assumed):
            return None
        owner = None if isinstance(node, ir.Name) else tracer.seen.get(id(node.owner))
        if isinstance(owner, Environment):
            return Step("config", key, expression=self._written_default(key))
        label, own = ir.label(node) or "", self._shown(tracer, key, value)
        if not (key.isupper() or _HOLDERS.search(label.rpartition(".")[0])):
            # A parameter's default is assumed too.
            return None
        is_named = f".{label}".endswith(f".{key}")
        default = own if is_named and not isinstance(node, ir.Name) else self._written_default(key)
        if not any(one.kind == "config" and one.name == key for step in tracer.steps for one in step.walk()):
            tracer.add(Step("config", key, expression=default, word=label.rpartition(".")[2] or None))
        if default == own and (own or is_named):
            tracer.spell.steps[id(node)] = Step("config", key)
        return None

    def neutral(self, node: ir.Node) -> ir.Node | None:
        """The default of a secret is left out."""
        tracer = tracer_of(self.vm)
        if not (tracer and isinstance(node, ir.Logical) and isinstance(node.right, ir.Literal)):
            return None
        read = tracer.spell.steps.get(id(bare(node.left)))
        is_hidden = read and read.kind == "config" and is_secret(read.name or "", node.right.value)
        return ir.Cast(node.left, node) if is_hidden else None

    def _shown(self, tracer: Tracer, key: str, default: Value | None) -> str | None:
        if not isinstance(default, Const) or default.value is None or is_secret(key, default.value):
            return None
        return tracer.spell(ir.Literal(default.value))

    def _written_default(self, key: str) -> str | None:
        """Take the default in the file that is running, or else the one that all files agree on."""
        found = self.session.memo(self.name, partial(_defaults, self.session), _Defaults()).get(key, {})
        here = self.vm.running[-1][0].node.at.path if self.vm.running else ""
        given = {found[here]} if here in found else set(found.values())
        return given.pop() if len(given) == 1 else None


def _defaults(session: Session) -> _Defaults:
    found: _Defaults = {}
    for path in session.memory.matching(_DEFAULT):
        for match in _DEFAULT.finditer(session.memory.text(path) or b""):
            key, text = match[1].decode(), match[match.lastindex or 0].decode(errors="replace")
            if not is_secret(key, text):
                found.setdefault(key, {})[path] = text if match[4] else json.dumps(text, ensure_ascii=False)
    return found
