"""Go's errors, followed far enough to tell which arm of `errors.Is` or of a type switch one takes."""

import re

from unwind_analysis.detail.symbols import Missing, Reply, Shaped, Typed, unknown
from unwind_analysis.evaluate.branches import choose, circumstance
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Choice,
    Const,
    Handler,
    Library,
    Native,
    Obj,
    Value,
    is_none,
    text_of,
)
from unwind_analysis.languages.common import first_argument
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes import schemas
from unwind_analysis.typings.go import kinds

PACKAGES = ("errors", "github.com/pkg/errors", "github.com/cockroachdb/errors", "emperror.dev/errors")

_SENTINEL = re.compile(r"[^(]+\.(Err[A-Z]\w*|EOF|Canceled|DeadlineExceeded)")
_ANNOTATORS = ("Wrap", "Wrapf", "WithStack", "WithMessage", "WithMessagef")


class Fault(Native):
    """An error that is not nil. One that `is_opaque` may be any, and any other is only itself and `cause`."""

    def __init__(self, cause: Value | None = None, *, is_opaque: bool = False) -> None:
        super().__init__()
        self.cause = cause
        self.is_opaque = is_opaque

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return Builtin(lambda *_: Shaped(schemas.STRING)) if name == "Error" else None


def perhaps(error: Value) -> Value:
    """Return the result of a call that either fails like this or succeeds."""
    fails = circumstance("if it fails")
    return Choice((((fails,), error), ((fails.opposite,), NONE)))


def is_failure(value: Value) -> bool:
    """A lookup by a missing credential fails."""
    is_sentinel = isinstance(value, Library) and _SENTINEL.fullmatch(value.path) is not None
    return is_sentinel or isinstance(value, Fault | Reply | Obj | Missing)


def is_own(error: Value) -> bool:
    """An error that a library returns is none of the project's, but may be one such as `io.EOF`."""
    return isinstance(error, Fault | Reply | Obj)


def succeeded(error: Value) -> Value:
    found = {False if is_failure(one) else is_none(one) or None for _, one in alternatives(error)}
    return Const(found.pop()) if found in ({True}, {False}) else unknown()


def failed(error: Value) -> Value:
    """Return an error as it is where a test has shown that it is not nil."""
    options = [(when, one) for when, one in alternatives(error) if is_failure(one) or not is_none(one)]
    known = [(when, one) for when, one in options if is_failure(one) or _is_typed(one)]
    if len(known) < len(options) or not known:
        known.append(((), Fault(is_opaque=True)))
    return choose(known) if len(known) > 1 else known[0][1]


def chain_of(error: Value) -> list[Value]:
    """Return all that an error may be or wrap."""
    found = [one for _, one in alternatives(error)]
    for one in found:
        if isinstance(one, Fault) and one.cause:
            found += [cause for _, cause in alternatives(one.cause)]
    return found


def _is_settled(vm: Machine, error: Value) -> bool:
    """Say whether the value is known well enough to be sure what it is not."""
    if isinstance(error, Obj) and error.cls:
        return all(kinds.way_to(vm, error.cls, name) is None for name in ("Is", "Unwrap"))
    return (isinstance(error, Fault) and not error.is_opaque) or (is_none(error) and not is_failure(error))


def _is(vm: Machine, given: Arguments) -> Value:
    error, target = given.at(0), given.at(1)
    if error is target:
        return Const(True)
    is_other = all(one is not target and _is_settled(vm, one) for one in chain_of(error))
    return Const(False) if is_other and (is_own(target) or is_none(error)) else unknown()


def _formatted(vm: Machine, given: Arguments) -> Value:
    template = text_of(given.at(0))
    if template is not None and "%w" not in template:
        return Fault()
    causes = [one for one in given.positional[1:] if any(is_failure(o) for _, o in alternatives(one))]
    return Fault(causes[0]) if len(causes) == 1 else Fault(is_opaque=True)


def _is_typed(value: Value) -> bool:
    """A project's own type of error is no less known for being set."""
    return isinstance(value, Typed) and kinds.class_of(value.type) is not None


FUNCTIONS: dict[str, Handler] = {
    "fmt.Errorf": _formatted,
    **{f"{package}.New": lambda *_: Fault() for package in PACKAGES},
    **{f"{package}.Errorf": _formatted for package in PACKAGES},
    **{f"{package}.Is": _is for package in PACKAGES},
    **{f"{package}.{name}": first_argument for package in PACKAGES for name in _ANNOTATORS},
}
