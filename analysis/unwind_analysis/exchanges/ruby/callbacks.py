"""The `if` and `unless` of a callback, which controllers and models share."""

from unwind_analysis import ir
from unwind_analysis.detail.machine import DetailMachine
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate.branches import circumstance, truth
from unwind_analysis.evaluate.values import Builtin, Closure, Conditions, Value, text_of
from unwind_analysis.exchanges.ruby.macros import run_as
from unwind_analysis.frameworks.rails.ruby import Options, is_set
from unwind_analysis.routing.recorder import flattened
from unwind_analysis.shapes.steps import Step

# The test of a callback that is known not to run.
NEVER = "false"


class RestOfChain(Builtin):
    """The block to which an `around` callback yields."""

    def __init__(self) -> None:
        super().__init__(lambda *_: unknown())


def callback_conditions(vm: DetailMachine, this: Value, options: Options) -> Conditions | None:
    """Return what has to hold for a callback to run, each worded as its test, or None if it does not run."""
    conditions: Conditions = ()
    for option, wanted in (("if", True), ("unless", False)):
        given = options.get(option)
        for _, test in flattened(given) if given and is_set(given) else ():
            outcome = truth(vm, run_as(vm, this, test, this))
            if outcome.is_sure and outcome.guess != wanted:
                return None
            if not outcome.is_sure:
                is_default = None if outcome.guess is None else outcome.guess == wanted
                conditions += (circumstance(_worded(vm, test, holds=wanted))._replace(is_default=is_default),)
    return conditions


def condition_step(conditions: Conditions | None, at: ir.Site | None) -> Step | None:
    if conditions == ():
        return None
    tests = [f"({one.wording})" if " or " in one.wording else one.wording for one in conditions or ()]
    return Step("condition", expression=" and ".join(tests) or NEVER, at=at)


def _worded(vm: DetailMachine, test: Value, *, holds: bool) -> str:
    node: ir.Node = ir.Opaque("it is computed at run time")
    body = vm.sources.body(test.node.at.path, test.node.body) if isinstance(test, Closure) else None
    if name := text_of(test):
        node = ir.Member(ir.Name(ir.THIS), name)
    elif body and len(body.statements) == 1 and isinstance(last := body.statements[0], ir.Jump):
        node = last.value or node
    spelled = vm.exchange and vm.exchange.spell(node if holds else ir.Operator("not", (node,)))
    return spelled or "if the callback applies"
