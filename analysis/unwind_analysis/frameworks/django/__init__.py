"""Django and Django REST framework.

`path` and a router's `urls` make plain entries, which the project's code puts into lists as it likes. Once
the root URLconf has run, those lists are turned into routers. Entries that it does not reach are reported.
"""

import re

from unwind_analysis import ir
from unwind_analysis.frameworks.django.project import Projects
from unwind_analysis.frameworks.framework import Framework, Matching, SiteKind, receiver_name
from unwind_analysis.routing.recorder import Recorder

# They are two, since a search is quick only for a pattern that starts with a literal.
_REGISTRATIONS = (
    re.compile(rb"outer\w*\.register\("),
    re.compile(rb"\.register\(\s*(?:prefix=)?r?f?['\"]"),
)


def _classify(call: ir.Call) -> SiteKind | None:
    is_own = isinstance(call.callee, ir.Name) or receiver_name(call).endswith("urls")
    is_entry = ir.called_name(call) in ("path", "re_path", "url") and len(call.arguments) > 1
    if is_own and ir.called_name(call) == "patterns" and len(call.arguments) > 1:
        return SiteKind.WIRING
    return SiteKind.ROUTE if is_own and is_entry else _classify_registration(call)


def _classify_registration(call: ir.Call) -> SiteKind | None:
    if ir.called_name(call) != "register" or len(call.arguments) < 2 or call.decorates:
        return None
    is_viewset = (ir.label(call.arguments[1]) or "").lower().endswith(("view", "viewset"))
    return SiteKind.WIRING if is_viewset or "router" in receiver_name(call).lower() else None


def _install(recorder: Recorder) -> None:
    projects = Projects(recorder)
    recorder.before_sweep.append(projects.start)
    recorder.after_sweep.append(projects.finish)


DJANGO = Framework(
    name="django",
    title="Django",
    covers="URLconfs, includes, converters, regular expressions, `i18n_patterns`, function and class views, "
    "middleware, registries that apps fill, django-hosts, the `patterns` of version 1",
    omits="The URLs of the admin and of other libraries, translated paths, a URLconf that middleware chooses",
    matching=Matching.FIRST,
    language="python",
    packages=("django", "rest_framework"),
    triggers=(
        re.compile(rb"path\((?<!\wpath\()"),
        re.compile(rb"re_path\("),
        re.compile(rb"url\((?<![\w.]url\()"),
        re.compile(rb"patterns\((?<!\wpatterns\()"),
        *_REGISTRATIONS,
    ),
    classify=_classify,
    install=_install,
    sign_of_application=re.compile(rb"ROOT_URLCONF\W{0,2}[=:]"),
)

DRF = Framework(
    name="drf",
    title="Django REST framework",
    covers="API views, generics, viewsets, routers and their subclasses, `@action`, drf-nested-routers, "
    "drf-extensions, permission classes",
    omits="The API root, format suffixes",
    matching=Matching.FIRST,
    language="python",
    packages=("rest_framework", "rest_framework_nested", "rest_framework_extensions"),
    triggers=_REGISTRATIONS,
    classify=_classify_registration,
    # Its routers only make Django's entries, so Django's model brings them along.
    install=lambda _: None,
)
