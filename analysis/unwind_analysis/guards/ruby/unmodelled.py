"""Tell, by its name, code from gems that may decide who gets in. It makes an endpoint's auth unknown."""

import re

from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.evaluate.values import Closure, Library, Value
from unwind_analysis.exchanges.ruby.rails.controller import Controller
from unwind_analysis.frameworks.rails.controllers import Callback
from unwind_analysis.languages.ruby.objects import Instance, Namespace
from unwind_analysis.routing.recorder import flattened
from unwind_analysis.routing.records import Callee, Place

_HARMLESS = frozenset(
    {"verify_authenticity_token", "protect_from_forgery", "allow_browser", "verify_same_origin_request"}
    | {
        "set_paper_trail_whodunnit",
        "set_paper_trail_controller_info",
        "set_paper_trail_enabled_for_controller",
    }
    | {"require_no_authentication", "verify_requested_format!", "reset_session", "expires_now", "no_store"}
)
_GUARDS = re.compile(
    r"authenticate|authoriz|authoris|logged_|signed_(in|out)|^(require|ensure|deny|restrict|verify)_|oauth"
    r"|^current_(user|admin|account|member|person|\w+_user)$|_(user|admin)$|access|login_required|rodauth"
)
_NOT_GUARDS = re.compile(
    r"^(skip_|check_authorization|verify_(authorized|policy_scoped|recaptcha)|sign_)|_path$"
)
_GUARDING_MODULE = re.compile(r"Authenticated|Ensure|Require|Protection$|Verification")
_RAILS_OWN = ("ActionController::", "AbstractController::", "ActionView::", "ActiveStorage::")
_KNOWS_THE_USER = re.compile(rb"(?i)warden|session|cookie|user\b|admin|auth|token|signed_?in|staff")


def is_harmless(callback: str) -> bool:
    return callback in _HARMLESS


def may_guard(method: str) -> bool:
    return _GUARDS.search(method) is not None and not _NOT_GUARDS.search(method) and not is_harmless(method)


def doubt_route(exchange: Exchange) -> None:
    """A constraint that is code is not evaluated."""
    route = exchange.linked.route
    tests = flattened(route.options["constraints"]) if "constraints" in route.options else ()
    if any(_knows_the_user(exchange, one) for _, one in tests):
        _doubt(exchange, Callee("constraints", route.piece.place))


def doubt_controller(controller: Controller, callbacks: list[Callback]) -> None:
    """A gem's controller, module or macro adds callbacks that are not seen, and so may an initializer."""
    exchange, at = controller.exchange, controller.cls.at
    foreign = [one for one in controller.bases if not one.startswith(_RAILS_OWN)]
    doubts = [Callee(one, definition=at) for one in foreign if "Controller" in one.rpartition("::")[2][1:]]
    doubts += (Callee(one, definition=at) for one in foreign if _GUARDING_MODULE.search(one))
    for owner in controller.cls.ancestors(exchange.vm):
        macros = owner.macros if isinstance(owner, Namespace) else []
        doubts += (Callee(one.name, Place(one.at)) for one in macros if _adds_a_guard(one.name))
    seen = {one.callee.name for one in callbacks}
    doubts += (
        one
        for one in exchange.linked.middleware
        if one.name not in seen and not isinstance(one.value, Library) and not one.conditions
    )
    for callee in doubts:
        controller.is_open = True
        _doubt(exchange, callee)


def _adds_a_guard(macro: str) -> bool:
    return (
        "authentication" in macro or macro == "doorkeeper_for" or may_guard(macro)
    ) and not macro.endswith(("accessor", "="))


def _knows_the_user(exchange: Exchange, test: Value) -> bool:
    """The test is a value of start-up, so only its code is looked at."""
    memory, cls = exchange.session.memory, test.cls if isinstance(test, Instance) else test
    if isinstance(test, Closure):
        return _mentions_the_user(
            repr(memory.body(test.node.at.path, test.node.body)).replace(test.node.at.path, "").encode()
        )
    if isinstance(cls, Namespace) and cls.at:
        return bool(memory.skim(cls.at.path, _mentions_the_user))
    return isinstance(test, Library) and _mentions_the_user(test.path.encode())


def _mentions_the_user(text: bytes) -> bool:
    return _KNOWS_THE_USER.search(text) is not None


def _doubt(exchange: Exchange, callee: Callee) -> None:
    with exchange.step(callee) as step:
        step.is_opaque = True
