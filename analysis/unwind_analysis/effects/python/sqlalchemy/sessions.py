"""Tell a session from anything else that has `add` or `commit`."""

import re

from unwind_analysis import ir
from unwind_analysis.effects.python.reading import owner_node, receiver
from unwind_analysis.effects.values import path_of
from unwind_analysis.evaluate.values import Library, Unknown
from unwind_analysis.flows.effect import Call

_SESSION = re.compile(r"(flask_sqlalchemy|fastapi_\w*sqlalchemy|sqlalchemy|sqlmodel)\..*session", re.I)
_NAMED_SO = re.compile(r"(^|[._])(db|database|(db)?session|sess|s|uow)(\(…?\))?$", re.I)


def is_surely_on_session(call: Call) -> bool:
    return bool(_SESSION.match(path_of(call)))


def is_on_session(call: Call) -> bool:
    """A session often comes from code that is not followed. Its name then has to do."""
    is_named_so = _NAMED_SO.search(ir.label(owner_node(call.node.callee)) or "")
    return is_surely_on_session(call) or bool(is_named_so and isinstance(receiver(call), Library | Unknown))
