"""Pass a call's arguments to the steps within it, or to another operation."""

from collections.abc import Callable

from unwind_model.flows import Step
from unwind_model.step_syntax import Call, Member, Node, Word, has_call, last_name
from unwind_play import programs
from unwind_play.conventions.evaluating import Evaluator, called_key
from unwind_play.conventions.presenting import presented
from unwind_play.conventions.refusal import NoConventionError, quoted
from unwind_play.conventions.syntax import parse
from unwind_play.conventions.values import Ambient, Fields, Part, Row, Scalar, State, Unknown, Value, input_of
from unwind_play.design.building import CONNECTIONS, parameters_of
from unwind_play.design.models import ANY
from unwind_play.design.names import name_of


def deferred(values: Evaluator, node: Node) -> Value:
    """Return a value that is refused only once it is used, unless working it out may have an effect."""
    if isinstance(node, Call) and _is_draft(values, node):
        return Unknown("it uses a row or a query before that has reached the database")
    return or_unknown(lambda: values.value(node)) if not has_call(node) else values.value(node)


def or_unknown(action: Callable[[], Value]) -> Value:
    try:
        return action()
    except NoConventionError as error:
        return Unknown(error.reason)


def arguments_of(values: Evaluator, step: Step) -> dict[str, Value]:
    """Steps that a person wrote may use their caller's names without saying so."""
    names = dict(values.state.names) if values.context.source is None else {}
    names |= {name: deferred(values, Word(name)) for name in step.shared or ()}
    return names | {name: deferred(values, parse(text)) for name, text in (step.values or {}).items()}


def with_result(state: State, step: Step, value: Value) -> State:
    if step.result or not step.name:
        return state.naming(step.result, value)
    key = called_key(step.name)
    return state.naming(key, Unknown(f"it calls {quoted(step.name)} twice") if key in state.names else value)


def invocation(values: Evaluator, step: Step) -> programs.Invoke:
    services = values.context.design.services
    found = ((module, one) for module in services for one in module.operations if one.id == step.target)
    module, operation = next(found, (None, None))
    if module is None or operation is None:
        raise NoConventionError(f"it calls {quoted(step.name)}, which is no operation that is being built")
    given, names = arguments_of(values, step), parameters_of(operation.data)
    # What is passed in a connection's place is lost, unless it is a connection.
    extra = (name for name, one in given.items() if not (name in CONNECTIONS and isinstance(one, Unknown)))
    odd = (
        set(names) ^ {*extra, *(given.keys() & names)} if values.context.source else set(names) - given.keys()
    )
    if odd:
        raise NoConventionError(
            f"the Spec does not say what it passes to {quoted(step.name)} as {quoted(min(odd))}"
        )
    arguments = [_argument(values, values.state.current(given[name])) for name in names]
    return programs.Invoke(module.name, operation, tuple(arguments))


def _argument(values: Evaluator, value: Value) -> programs.Expression:
    route = values.context.route
    if isinstance(value, Row):
        return value.local
    if isinstance(value, Scalar):
        is_anyone = route is not None and all(one.guard.is_optional for one in route.checks)
        return value.code if is_anyone else values.as_scalar(value).code
    if isinstance(value, Ambient):
        raise NoConventionError(f"it passes on the whole {value.kind}")
    if isinstance(value, Part):
        own = values.context.properties(value.location)
        may_lack = value.location == "body" and not all(one.is_required or one.has_default for one in own)
        if may_lack or value.is_as_sent or not values.context.is_listed_in_full(value.location):
            raise NoConventionError(
                f"it passes on the whole {value.location}, of which some fields may be left out"
            )
        value = Fields({one.key: input_of(value.location, one) for one in own})
    return presented(values, value, ANY)


def _is_draft(values: Evaluator, node: Call) -> bool:
    """The step that runs a query, or writes a new row, repeats all that was said of it."""
    is_validated = isinstance(node.callee, Member) and node.callee.name == "model_validate"
    name = last_name(node.callee.owner if is_validated and isinstance(node.callee, Member) else node.callee)
    entities = (name_of(one.entity.name, "table") for one in values.context.design.tables)
    return node.callee == Word("query") or (
        bool(name and name[0].isupper()) and name_of(name or "", "table") in entities
    )
