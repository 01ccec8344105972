"""Ruby on Rails: the routing DSL, engines, and the controllers' callbacks.

A routes block runs with `self` bound to a mapper that keeps a stack of scopes. Each route is linked to its
controller's action, and to the callbacks that run before that action.
"""

import re

from unwind_analysis import ir
from unwind_analysis.frameworks.framework import Framework, Matching, SiteKind, receiver_name
from unwind_analysis.frameworks.rails.application import DRAWING, install


def _classify(call: ir.Call) -> SiteKind | None:
    is_drawing = ir.called_name(call) in DRAWING and receiver_name(call).endswith("routes()")
    has_block = any(ir.keyword(argument) == ir.BLOCK for argument in call.arguments)
    # A generator's templates are the routes of applications that do not exist yet.
    is_template = "/templates/" in call.at.path and "generators/" in call.at.path
    return SiteKind.APP if is_drawing and has_block and not is_template else None


RAILS = Framework(
    name="rails",
    title="Ruby on Rails",
    covers="The routing DSL, drawn files, concerns, engines, inflections, actions and their callbacks",
    omits="The routes and callbacks of gems, such as `devise_for`; Rack middleware; `map` in `config.ru`",
    matching=Matching.FIRST,
    language="ruby",
    packages=("rails",),
    triggers=(re.compile(rb"routes\s*\.(?:%b)\b" % "|".join(DRAWING).encode()),),
    classify=_classify,
    install=install,
    sign_of_application=re.compile(rb"(?:<|Class\.new\()\s*(?:::)?Rails::Application\b"),
    library_suffixes=(".gemspec",),
    usual_port=3000,
)
