"""Say in plain words what one step does."""

import re
from collections.abc import Callable, Iterable
from http.client import responses

from unwind_model.flows import Ending, Run, Step, StepKind

# Our own words and the project's text in turn, ours first.
Phrase = tuple[str, ...]

MARKS: dict[Run, str] = {"hot": "[hot]", "exercised": "[exercised]", "never": "[never run]"}

_MOST_VALUES = 6
_HOST = re.compile(r"https?://(?:[^/\s\"@]*@)?([\w.-]+)")
_WRITES = {"create": "Create", "update": "Update", "delete": "Delete", "upsert": "Create or update"}
_ENDINGS: dict[Ending, str] = {
    "library": "a library's",
    "unresolved": "unresolved",
    "cycle": "recursive",
    "depth": "deeper than this flow goes",
    "budget": "too long to follow to its end",
}


def phrase_of(step: Step) -> Phrase:
    said = _PHRASES[step.kind](step)
    if step.kind not in ("compute", "loop"):
        said = joined(said, _named(", as ", step.result))
    return joined(
        said, f" ({_ENDINGS[step.ending]})" if step.ending else "", f" {MARKS[step.run]}" if step.run else ""
    )


def joined(*parts: Phrase | str) -> Phrase:
    whole = [""]
    for part in parts:
        first, *rest = (part,) if isinstance(part, str) else part or ("",)
        whole += [""] * (len(whole) % 2 == 0)
        whole[-1] += first
        whole += rest
    return tuple(whole)


def listed(phrases: Iterable[Phrase]) -> Phrase:
    return joined(*(joined(", " * bool(position), one) for position, one in enumerate(phrases)))


def spelled(phrase: Phrase, code: Callable[[str], str] = str) -> str:
    return "".join(code(part) if position % 2 else part for position, part in enumerate(phrase))


def status_of(step: Step) -> str:
    """Give a status with its reason, such as `404 Not Found`."""
    status = step.status or ""
    if not status.isalnum() or status == "default":
        return "with an unknown status"
    return f"{status} {responses.get(int(status), '')}".strip() if status.isdecimal() else status


def host_of(step: Step) -> str | None:
    """Return the host that an `http` step requests, if its URL shows one."""
    return found[1] if (found := _HOST.search(step.expression or "")) else None


def _named(words: str, text: str | None, otherwise: str = "") -> Phrase:
    return (words, text) if text else (otherwise,)


def _values(words: str, step: Step) -> Phrase:
    values = list((step.values or {}).items())
    shown: list[Phrase] = [
        ("the fields of ", value) if name == "*" else ("", name if name == value else f"{name} = {value}")
        for name, value in values[:_MOST_VALUES]
    ]
    rest = f" and {len(values) - _MOST_VALUES} more" if values[_MOST_VALUES:] else ""
    return joined(words, listed(shown), rest) if values else ()


def _middleware(step: Step) -> Phrase:
    if step.action == "after":
        return joined("Afterwards, back in ", _named("", step.name, "the middleware"))
    return _named("Run the middleware ", step.name, "Run an inline middleware")


def _call(step: Step) -> Phrase:
    return joined(_named("Call ", step.expression or step.name, "Call a function"), _values(" with ", step))


def _loop(step: Step) -> Phrase:
    if step.action == "while":
        return _named("While ", step.expression, "Repeat")
    return joined("For each ", _named("", step.result, "item"), _named(" of ", step.expression))


def _validate(step: Step) -> Phrase:
    return joined("Validate ", _named("", step.expression, "the data"), _named(" against ", step.name))


def _storage(step: Step) -> Phrase:
    verb = "Read" if step.kind == "read" else _WRITES.get(step.action or "", "Save")
    return joined(
        f"{verb} ",
        _named("", step.name, "an unknown entity"),
        _named(" where ", step.expression),
        _values(", setting " if step.action == "update" else " with ", step),
    )


def _message(words: str, unnamed: str) -> Callable[[Step], Phrase]:
    def say(step: Step) -> Phrase:
        carried = _values(" with ", step) or _named(" with ", step.expression)
        return joined(_named(words, step.name, unnamed), carried)

    return say


def _http(step: Step) -> Phrase:
    target = " ".join(filter(None, (step.action, step.expression or step.name)))
    return joined(_named("Request ", target, "Make a request"), " over HTTP")


def _config(step: Step) -> Phrase:
    key = _named("Read the setting ", step.name, "Read a setting")
    return joined(key, _named(", by default ", step.expression))


def _convert(step: Step) -> Phrase:
    return joined("Convert ", _named("", step.expression, "the data"), _named(" to ", step.name))


def _throw(step: Step) -> Phrase:
    thrown = _named("Throw ", step.name, "Throw an error")
    return joined(thrown, f", which responds {status_of(step)}" if step.status else "")


def _respond(step: Step) -> Phrase:
    return joined(f"Respond {status_of(step)}", _named(" for ", step.name), _named(" with ", step.expression))


_PHRASES: dict[StepKind, Callable[[Step], Phrase]] = {
    "guard": lambda step: _named("Pass the guard ", step.name, "Pass an inline guard"),
    "middleware": _middleware,
    "handler": lambda step: joined("Run the handler", _named(" ", step.name)),
    "call": _call,
    "condition": lambda step: _named("If ", step.expression, "In some cases"),
    "loop": _loop,
    "catch": lambda step: joined("If that fails", _named(" with ", step.name)),
    "transaction": lambda step: ("In one transaction",),
    "validate": _validate,
    "read": _storage,
    "write": _storage,
    "job": _message("Queue the job ", "Queue a job"),
    "event": _message("Publish the event ", "Publish an event"),
    "http": _http,
    "config": _config,
    "convert": _convert,
    "compute": lambda step: joined(
        _named("Set ", step.result, "Set a value"), _named(" to ", step.expression)
    ),
    "throw": _throw,
    "respond": _respond,
    "return": lambda step: joined("Return", _named(" ", step.expression)),
}
