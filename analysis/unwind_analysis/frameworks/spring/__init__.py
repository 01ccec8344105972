"""Spring MVC and annotated WebFlux.

Spring finds its routes by reflection, so this model reads annotations and folds constants. The only code
that it runs is that of the configurers' callbacks.
"""

import re

from unwind_analysis import ir
from unwind_analysis.frameworks.framework import Framework, Matching, SiteKind
from unwind_analysis.frameworks.spring.applications import find_applications
from unwind_analysis.frameworks.spring.catalog import APPLICATIONS, CONTROLLERS, Catalog
from unwind_analysis.frameworks.spring.mappings import REQUEST_MAPPINGS
from unwind_analysis.frameworks.spring.predicates import install_predicates
from unwind_analysis.frameworks.spring.routes import NAME, ApplicationRoutes
from unwind_analysis.routing.recorder import Recorder

_PREFIXERS = ("addPathPrefix", "setPathPrefixes")
_KINDS = {
    **dict.fromkeys(APPLICATIONS, SiteKind.APP),
    **dict.fromkeys(CONTROLLERS, SiteKind.ROUTER),
    **dict.fromkeys(REQUEST_MAPPINGS, SiteKind.ROUTE),
}


def _classify(call: ir.Call) -> SiteKind | None:
    name = ir.called_name(call) or ""
    return _KINDS.get(name) if call.decorates else SiteKind.WIRING if name in _PREFIXERS else None


def _install(recorder: Recorder) -> None:
    def scan() -> None:
        catalog = Catalog(recorder.vm)
        install_predicates(catalog)
        for app in find_applications(catalog):
            ApplicationRoutes(recorder, catalog, app).record()
        # What gave no route by now, such as a client's mapping, was seen and is none.
        for cls in catalog.classes:
            declarations = filter(None, [cls.node.declaration, *(field.declaration for field in cls.fields)])
            recorder.used_sites.update(call.at for one in declarations for call in one.annotations)

    recorder.before_sweep.append(scan)


SPRING = Framework(
    name=NAME,
    title="Spring MVC and WebFlux",
    covers=(
        "Annotated controllers in Java, with constants, inheritance, composed annotations, placeholders, "
        "context paths, path prefixes, component scans, interceptors and method security"
    ),
    omits="Kotlin, functional routes, Spring Data REST, generated interfaces, XML beans, filters, Actuator",
    matching=Matching.MOST_SPECIFIC,
    language="java",
    packages=("org.springframework",),
    triggers=(
        re.compile(rb"@(?:[a-z][\w.]*\.)?(?:%b)\b" % "|".join(_KINDS).encode()),
        re.compile(rb"PathPrefix(?:es)?\b"),
    ),
    classify=_classify,
    install=_install,
    usual_port=8080,
)
