"""What the effects of several languages ask of a value."""

from unwind_analysis.evaluate.values import Library, Many, Value
from unwind_analysis.flows.effect import Call
from unwind_analysis.routing.recorder import alternatives


def library_in(value: Value | None) -> Library | None:
    """A variable that one arm of a branch has set again is still the same library's."""
    return next((one for _, one in alternatives(value) if isinstance(one, Library)), None) if value else None


def path_of(call: Call) -> str:
    """Unlike `Call.path`, this sees through a callee that is one of several values."""
    library = library_in(call.callee)
    return library.path if library else ""


def typical(item: Value | None) -> Value | None:
    """Return an item of a list or, where it stands for any number of them, what each is like."""
    return item.sample if isinstance(item, Many) else item
