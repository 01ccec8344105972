"""Run the validations and the callbacks that a model's class declares."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail.chains import texts_of
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate.branches import circumstance, unless_thrown
from unwind_analysis.evaluate.values import NONE, Arguments, Builtin, Closure, Conditions, Value, text_of
from unwind_analysis.exchanges.ruby.callbacks import callback_conditions, condition_step
from unwind_analysis.exchanges.ruby.macros import Declared, macros_of, own_method, run_as
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.languages.ruby.objects import Instance, Namespace
from unwind_analysis.orms.ruby.active_record.rows import Row
from unwind_analysis.shapes.steps import Step

# Either a create or an update.
SAVE = "save"

_UNDER_WAY = "callbacks under way"
_VALIDATING = ("validate", "has_secure_password", "devise")
_WHEN_SAVED = {"create": "this.new_record", "update": "not this.new_record"}
_COMMITS = {
    "after_create_commit": ["create"],
    "after_update_commit": ["update"],
    "after_destroy_commit": ["destroy"],
    "after_save_commit": ["create", "update"],
}
AFTER_COMMIT = ("after_commit", *_COMMITS)


def validate(tracer: Tracer, this: Row | Instance, action: str | None = SAVE) -> Step | None:
    """Add the step of a class's validations, if it has any. With an action, its own methods run too."""
    classes = (one for one in this.cls.ancestors(tracer.vm) if isinstance(one, Namespace))
    if not any(macro.name.startswith(_VALIDATING) for one in classes for macro in one.macros):
        return None
    step = tracer.add(Step("validate", this.cls.name))
    if action:
        with tracer.inside(step):
            run_callbacks(tracer, this, "validate", action=action)
    return step


def run_callbacks(tracer: Tracer, this: Row | Instance, *names: str, action: str = SAVE) -> None:
    """A callback that saves a row of its own class does not start itself again."""
    under_way: set[ir.Site] = tracer.state.setdefault(_UNDER_WAY, set())
    for macro in macros_of(tracer.vm, this.cls, *names):
        timing = _timing(macro, action)
        if timing is None or macro.at in under_way:
            continue
        under_way.add(macro.at)
        try:
            tests = callback_conditions(tracer.vm, this, macro.call.options)
            if tests is not None:
                for one in (*macro.call.positional, *filter(None, [macro.call.block])):
                    _run(tracer, (*timing, *tests), macro.at, partial(_call, tracer, this, macro.name, one))
        finally:
            under_way.remove(macro.at)


@contextmanager
def supposing(tracer: Tracer, test: str | None) -> Iterator[Step]:
    """Run what a library does only if a test holds."""
    step = tracer.add(Step("condition", expression=test))
    with tracer.vm.under((circumstance("if it applies"),)), tracer.inside(step):
        yield step


def _timing(macro: Declared, action: str) -> Conditions | None:
    """Return what has to hold of a row for the callback to be for this action, or None if it is not."""
    event = macro.name.rpartition("_")[2]
    actions = _COMMITS.get(macro.name) or texts_of(macro.call.options.get("on"))
    actions = [event] if event in _WHEN_SAVED else actions
    if not actions or action in actions:
        return ()
    possible = [one for one in actions if one in _WHEN_SAVED] if action == SAVE else []
    return None if not possible else () if possible[1:] else (circumstance(_WHEN_SAVED[possible[0]]),)


def _run(tracer: Tracer, conditions: Conditions, at: ir.Site, action: Callable[[], Value]) -> None:
    test = condition_step(conditions, at)
    with tracer.vm.under(conditions), tracer.inside(tracer.add(test)) if test else nullcontext():
        unless_thrown(action)


def _call(tracer: Tracer, this: Value, event: str, callback: Value) -> Value:
    vm, rest = tracer.vm, Builtin(lambda *_: unknown())
    if isinstance(callback, Closure):
        return run_as(vm, this, callback, this, rest)
    if name := text_of(callback):
        return vm.call_with(
            vm.member(this, name), Arguments(named={ir.BLOCK: rest} if "around" in event else {})
        )
    method = own_method(vm, callback, event)
    return vm.call(method, this) if method else NONE
