"""Ruby's methods: their names, their setters, their loops, and the results that no one wants."""

import re
from typing import TypeGuard

from unwind_analysis import ir
from unwind_analysis.effects.ruby.reading import SENDERS, added_by, receiver_node, word_of
from unwind_analysis.evaluate.bindings import look_up
from unwind_analysis.evaluate.branches import truth
from unwind_analysis.evaluate.values import Builtin, Closure, Library, Obj, Seq, Unknown, Value
from unwind_analysis.exchanges.ruby.rails.controller import Controller
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.syntax import nodes_in, outermost_call
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.languages.ruby import names
from unwind_analysis.languages.ruby.calling import block_of
from unwind_analysis.languages.ruby.collections import LOOPS
from unwind_analysis.languages.ruby.objects import Nesting, existing_singleton
from unwind_analysis.orms.ruby.active_record.rows import Row
from unwind_analysis.shapes.steps import Function, Step

# In a tracer's state: whether each function's result is dropped, and that of each call that it returns.
_DROPPING = "dropping"
_DROPPED = "dropped"
_MAPPING = re.compile(r"(flat_|filter_)?map|collect|select|reject|filter|find|detect|sum|\w+_by|\w+\?")
_OUTWARD = ("write", "job", "event", "http")
_CONVERTING = ("as_json", "to_json", "serializable_hash", "to_s", "to_h")


class RubyMethods(Effect):
    name = "ruby-methods"
    title = "Ruby's methods"
    covers = "Instance variables, setters, `each` and its kin, and the value of a method's last expression"
    omits = "`method_missing`, and methods that are defined from text"

    def named(self, function: Closure) -> Function | None:
        name, nesting = function.node.name, look_up(self.vm, names.NESTING, function.scope)
        if name is None or not isinstance(nesting, Nesting) or not nesting.line[0].name:
            return None
        owner = nesting.line[0]
        singleton = existing_singleton(owner)
        own = singleton.slots.get(f"#{name}") if singleton else None
        mark = "." if isinstance(own, Closure) and own.node.at == function.node.at else "#"
        return Function(f"{owner.name}{mark}{name}", function.node.at, True)

    def perform(self, call: Call) -> Value | None:
        if call.name in LOOPS:
            return _loop(call)
        if call.name in ("try", "try!"):
            return _unless_nil(call)
        is_setter = call.name == "[]=" or (call.name.endswith("=") and call.name[:-1].isidentifier())
        is_own = isinstance(call.callee, Builtin) and call.callee.wraps is not None
        return _set(call) if is_setter and not is_own else None

    def binds(self, tracer: Tracer, node: ir.Assign) -> bool:
        """An instance variable names a step's result, as a local one does."""
        if not _is_variable(node.target):
            return False
        call = outermost_call(node.value)
        source = tracer.spell.steps.get(id(call)) if call else None
        if source is None or source.kind == "config":
            return False
        source.result = f"this.{node.target.name.lstrip('@')}"
        return True

    def entered(self, tracer: Tracer, function: Closure, this: Value | None) -> Step | None:
        dropping, dropped = (tracer.state.setdefault(one, {}) for one in (_DROPPING, _DROPPED))
        at = function.node.at
        is_dropped = self._is_dropped(function, this, dropped)
        if is_dropped != dropping.get(at, False if function.node.name else None):
            body = self.vm.sources.body(at.path, function.node.body)
            jumps = (one for one in nodes_in(body.statements if body else ()) if isinstance(one, ir.Jump))
            dropping[at] = is_dropped
            dropped |= {id(one.value): is_dropped for one in jumps if isinstance(one.value, ir.Call)}
        return None

    def returned(self, tracer: Tracer, node: ir.Jump, step: Step) -> None:
        """Most returns have no keyword. One whose value is dropped may still make a call that matters."""
        value = node.value
        if value is None:
            return
        step.at = next(filter(None, (getattr(one, "at", None) for one in nodes_in([value]))), None)
        step.word = None if step.at else f"return|{(ir.label(value) or 'end').rpartition('.')[2]}"
        caller = tracer.around[-1] if tracer.around else None
        if caller and caller.kind == "call" and caller.steps == [step] and _is_variable(value):
            # It only gives what it keeps, as a memoised method does after its first call.
            caller.is_minor = True
        if not tracer.state.get(_DROPPING, {}).get(self.vm.running[-1][0].node.at):
            # A block's last call is a statement to the evaluator, even where it only gives a value.
            made = tracer.spell.steps.get(id(value))
            if made and made.ending in ("library", "unresolved") and self._is_in_mapping():
                made.is_minor = True
            return
        is_told = id(value) in tracer.modelled or id(value) in tracer.spell.steps
        callee = tracer.seen.get(id(value.callee)) if isinstance(value, ir.Call) else None
        if isinstance(value, ir.Call) and isinstance(callee, Library | Unknown) and not is_told:
            made = Step("call", ir.label(value.callee), expression=step.expression, at=value.at)
            made.ending = "library" if isinstance(callee, Library) else "unresolved"
            tracer.current.insert(-1, made)
        step.expression = None
        function = self.vm.running[-1][0].node
        body = self.vm.sources.body(function.at.path, function.body)
        step.is_minor |= body is not None and _is_last(node, body.statements)

    def _is_in_mapping(self) -> bool:
        caller = self.vm.call_stack[-1] if self.vm.call_stack else None
        return isinstance(caller, ir.Call) and _MAPPING.fullmatch(ir.called_name(caller) or "") is not None

    def _is_dropped(self, function: Closure, this: Value | None, dropped: dict[int, bool]) -> bool:
        name, caller = function.node.name, self.vm.call_stack[-1] if self.vm.call_stack else None
        is_question = name is not None and (name.endswith("?") or name in _CONVERTING)
        if not isinstance(caller, ir.Call):
            return isinstance(this, Controller) and not is_question
        called, is_unused = ir.called_name(caller) or "", dropped.get(id(caller), caller.is_statement)
        if name is None:
            return not _MAPPING.fullmatch(called) and (is_unused or called.startswith(("each", "find_each")))
        if called in (name, names.SUPER, names.BARE_SUPER, *SENDERS):
            return is_unused or name.endswith("=")
        # A library has called it, as a callback.
        return not is_question


def _is_variable(node: ir.Node) -> TypeGuard[ir.Member]:
    return isinstance(node, ir.Member) and node.name.startswith("@")


def _is_last(jump: ir.Jump, block: ir.Block) -> bool:
    match block[-1] if block else None:
        case ir.If(_, then, otherwise):
            return _is_last(jump, then) or _is_last(jump, otherwise)
        case ir.Try(body, catches):
            return any(_is_last(jump, one) for one in (body, *(clause.body for clause in catches)))
        case last:
            return last is jump


def _loop(call: Call) -> Value | None:
    """The evaluator goes through a known list item by item, which needs no step."""
    tracer, block, listed = call.tracer, block_of(call.arguments), call.receiver
    is_known = isinstance(listed, Obj) or (isinstance(listed, Seq) and listed.is_exact)
    if block is None or is_known or not isinstance(call.node.callee, ir.Member):
        return None
    body = tracer.vm.sources.body(block.node.at.path, block.node.body) if isinstance(block, Closure) else None
    item = body.parameters[0].name if body and body.parameters else "item"
    loop = Step("loop", result=item, expression=tracer.spell(call.node.callee.owner))
    with tracer.inside(tracer.add(loop)):
        return call.proceed()


def _unless_nil(call: Call) -> Value | None:
    """What `&.` does to the world it does only if there is a receiver."""
    tracer, owner = call.tracer, receiver_node(call)
    if owner is None or call.receiver is None or truth(tracer.vm, call.receiver).is_sure:
        return None
    with added_by(tracer) as added:
        result = call.proceed()
    if own := next((one for one in added if one.kind == "call" and one.at == call.node.at), None):
        call.stands_for(own)
    if any(one.kind in _OUTWARD for step in added for one in step.walk()):
        del tracer.current[-len(added) :]
        tracer.add(Step("condition", expression=f"{tracer.spell(owner)} != null", steps=added))
    elif call.node.is_statement and not added and id(call.node) not in tracer.modelled:
        tracer.add(
            Step("call", word_of(call.written(0)), expression=tracer.spell(call.node), ending="unresolved")
        )
    return result


def _set(call: Call) -> Value:
    tracer, node = call.tracer, call.node
    assert isinstance(node.callee, ir.Member), "a setter has a receiver"
    owner, *keys = node.callee.owner, *node.arguments[:-1]
    name = call.name[:-1] if not keys else word_of(keys[0])
    target = ir.Member(owner, name) if name else ir.Index(owner, keys[0])
    step = Step("compute", result=tracer.spell(target), expression=tracer.spell(node.arguments[-1]))
    tracer.add(step)
    tracer.modelled.add(id(node))
    stored, value = call.proceed(), call.arguments.at(len(keys))
    return stored if isinstance(stored, Row) else value
