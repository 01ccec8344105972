"""The places in which an application keeps something, such as its user, until the request ends."""

from unwind_analysis import ir
from unwind_analysis.detail.chains import chain_of, receiver_of
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.effects.ruby.active_record.tracking import Tracked
from unwind_analysis.effects.ruby.reading import known_text, origin_name
from unwind_analysis.evaluate.values import Obj, Value
from unwind_analysis.exchanges.ruby.macros import bases_of, macros_of
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.languages.ruby.objects import Namespace
from unwind_analysis.orms.ruby.active_record.rows import Row
from unwind_analysis.routing.recorder import alternatives

# In a tracer's state: the store, and the rows that `||=` has made certain.
_STORE = "request store"
_CERTAIN = "certain rows"
_KEYED = {("RequestStore", "store"), ("RequestStore",), ("Thread", "current")}


class RequestStores(Effect):
    name = "request-stores"
    title = "Values of the request"
    covers = "`ActiveSupport::CurrentAttributes`, RequestStore and `Thread.current`"
    omits = "What Rack middleware puts there"

    def foreign(self, call: Call) -> Value | None:
        key = self._key(call)
        if key is None:
            return None
        state = call.tracer.state
        store, certain = state.setdefault(_STORE, Obj(is_map=True)), state.setdefault(_CERTAIN, {})
        if not call.name.endswith("="):
            return certain.get(key) or self.vm.read(store, key) or unknown()
        value, written = call.arguments.at(int(call.name == "[]=")), call.node.arguments[-1:]
        rows = [one for _, one in alternatives(value) if isinstance(one, Row)]
        if not (rows and written and isinstance(written[0], ir.Logical)):
            certain.pop(key, None)
        elif key not in certain:
            # The fallback is shown once, and not at each of the many later reads.
            certain[key] = Tracked(self.session, rows[0].cls, was_new=False)
            certain[key].is_filled = True
        self.vm.write(store, key, value)
        return certain.get(key) or value

    def _key(self, call: Call) -> str | None:
        owner, name = receiver_of(call.callee)[0], call.name.removesuffix("=")
        if name == "[]" and owner and (origin_name(owner), *chain_of(owner).names) in _KEYED:
            return known_text(call.arguments.get(0))
        if isinstance(owner, Namespace) and "ActiveSupport::CurrentAttributes" in bases_of(self.vm, owner):
            is_declared = any(name in one.words for one in macros_of(self.vm, owner, "attribute"))
            return f"{owner.name}.{name}" if is_declared else None
        return None
