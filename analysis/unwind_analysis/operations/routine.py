"""What nearly every handler does, and so says nothing of its business."""

import re

from unwind_analysis.shapes.steps import Step

LEAVING = ("respond", "throw", "return")

# What every stack has a word for.
_VOCABULARY = re.compile(
    r"len|concat|coalesce|number|int|float|string|str|bool|boolean|now|today|round|floor|ceil|abs|min|max|sum"
    r"|lower|upper|trim|uuid|config|map|list|dict|keys|append|parse(u?int|float|long|bool\w*)|atoi"
    r"|validate\w*|is_?valid|has_?errors|model_(validate|dump)|sqlmodel_update"
)
# Logging, tracing, presenting, and the care of a connection.
_HOUSEKEEPING = re.compile(
    r"(^|\.)(log|logger|logging|slog|console|span|tracer|otel|metrics|context)\b|\.header\(?\)?\.set$"
    r"|(^|\.)(print\w*|flash|render\w*|redirect\w*|url_for|add(flash)?attribute|session\.(refresh|close))$"
)
_MAPPER = re.compile(r"(?i)(mapper|assembler|serializer|presenter|converter)\w*\.|(^|\.)(to|from)_?\w*dto")
_EXISTENCE = re.compile(
    r"(not )?[@\w$]+( [=!]= (null|0))?|(not )?len\([@\w$]+\)( [=!]= 0)?"
    r"|(?i:(not )?[\w.$]+\.(rows_?affected|affected(_?rows)?|row_?count|changes|deleted_?count)( [=!]= 0)?)"
)
_FAILURE = re.compile(r"(?i)\berr(or)?s?\b|valid|success|has_?errors")
_BUSINESS = ("read", "write", "job", "event", "http", "transaction")


def is_familiar(called: str) -> bool:
    """A name with a capital makes a value of that type."""
    return called[0].isupper() or bool(_VOCABULARY.fullmatch(called.lower()) or is_housekeeping(called))


def is_housekeeping(called: str) -> bool:
    return _HOUSEKEEPING.search(called.lower()) is not None


def is_routine_check(step: Step) -> bool:
    """A CRUD shape also refuses what is invalid or missing, converts what is there, and passes errors on."""
    test = step.expression or ""
    arms = (arm for arm in (step.steps, step.otherwise) if arm)
    is_routine = bool(_FAILURE.search(test) or _EXISTENCE.fullmatch(test))
    return is_routine and any(arm[-1].kind in (*LEAVING, "call", "convert") for arm in arms)


def only_presents(step: Step) -> bool:
    """Say whether a step, with all within it, only converts data or writes the response."""
    if step.kind not in ("loop", "call", "convert"):
        return False
    kinds = {one.kind for one in step.walk()}
    if not kinds.isdisjoint(_BUSINESS):
        return False
    if step.kind == "loop":
        return "convert" in kinds and "condition" not in kinds
    is_responder = any(one.kind == "respond" for one in step.steps)
    return is_responder or step.kind == "convert" or bool(_MAPPER.search(step.name or ""))
