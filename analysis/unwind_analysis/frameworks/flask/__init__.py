"""Flask, its asynchronous twin Quart, and the REST extensions that register routes through Flask."""

import re
from dataclasses import replace

from unwind_analysis import ir
from unwind_analysis.frameworks.flask.library import (
    install_flask,
    install_quart,
    install_restful,
    install_restx,
)
from unwind_analysis.frameworks.flask.scaffold import SHORTCUTS
from unwind_analysis.frameworks.framework import Framework, Matching, SiteKind, leading_text

_ROUTING_TRIGGERS = (
    re.compile(rb"Blueprint\("),
    re.compile(rb"\.(?:route|add_url_rule|register_blueprint|url_map\.add)\("),
    re.compile(rb"@[\w.]+\.(?:%b)\(" % "|".join(SHORTCUTS).encode()),
    re.compile(rb"__name__(?:(?<=App\(__name__)|(?<=__init__\(__name__))"),
)


def _classify(app_class: str, call: ir.Call) -> SiteKind | None:
    name = ir.called_name(call) or ""
    first = call.arguments[0] if call.arguments else None
    # A subclass is told by its name, or by being given the name of its module.
    if name.endswith(app_class) or (name.endswith(("App", "__init__")) and ir.label(first) == "__name__"):
        return SiteKind.APP
    if name.endswith("Blueprint"):
        return SiteKind.ROUTER
    if not isinstance(call.callee, ir.Member):
        return _KINDS.get(name)
    if name in ("route", *SHORTCUTS):
        is_route = call.decorates or (name == "route" and (leading_text(first) or "").startswith("/"))
        return SiteKind.ROUTE if is_route else None
    is_rule = name == "add" and (ir.label(call.callee.owner) or "").endswith("url_map")
    return SiteKind.WIRING if is_rule or name == "register_blueprint" else _KINDS.get(name)


def _classify_api(call: ir.Call) -> SiteKind | None:
    name = ir.called_name(call) or ""
    if name == "Api":
        # With an application or a blueprint, it also mounts.
        return SiteKind.WIRING if call.arguments else SiteKind.ROUTER
    if name == "add_resource" or (name in ("resource", "route") and call.decorates):
        return SiteKind.ROUTE
    return SiteKind.ROUTER if name == "Namespace" and call.arguments else _KINDS.get(name)


_KINDS = {
    "add_url_rule": SiteKind.ROUTE,
    "add_namespace": SiteKind.WIRING,
    "DispatcherMiddleware": SiteKind.WIRING,
}

FLASK = Framework(
    name="flask",
    title="Flask",
    covers=(
        "Blueprints, class views, `app.config`, `before_request` and decorators, `DispatcherMiddleware`, "
        "flask-smorest, APIFlask"
    ),
    omits="Static files; WSGI middleware; `.cfg` settings; views of extensions such as Flask-Admin",
    matching=Matching.MOST_SPECIFIC,
    language="python",
    packages=("flask", "flask_restful", "flask_restx", "flask_restplus", "flask_smorest", "apiflask"),
    triggers=(re.compile(rb"Flask\("), re.compile(rb"DispatcherMiddleware\("), *_ROUTING_TRIGGERS),
    classify=lambda call: _classify("Flask", call),
    install=install_flask,
    usual_port=5000,
)

QUART = replace(
    FLASK,
    name="quart",
    title="Quart",
    covers="Blueprints, class views, `app.config`, `before_request` and decorators",
    omits="Static files; ASGI middleware",
    packages=("quart",),
    triggers=(re.compile(rb"Quart\("), *_ROUTING_TRIGGERS),
    classify=lambda call: _classify("Quart", call),
    install=install_quart,
)

FLASK_RESTFUL = replace(
    FLASK,
    name="flask-restful",
    title="Flask-RESTful",
    covers="Resources on an application or a blueprint, prefixes, `init_app`, decorators",
    omits="`url_part_order`",
    packages=("flask_restful",),
    triggers=(re.compile(rb"Api\("), re.compile(rb"resource\(")),
    classify=_classify_api,
    install=install_restful,
)

FLASK_RESTX = replace(
    FLASK_RESTFUL,
    name="flask-restx",
    title="Flask-RESTX",
    covers="Namespaces and their paths, resources, prefixes, `init_app`, decorators, Flask-RESTPlus",
    omits="The Swagger routes",
    packages=("flask_restx", "flask_restplus"),
    triggers=(*FLASK_RESTFUL.triggers, re.compile(rb"amespace\("), re.compile(rb"\.route\(")),
    install=install_restx,
)
