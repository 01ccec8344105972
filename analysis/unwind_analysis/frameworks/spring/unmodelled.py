"""Ways of serving that are not modelled. Each is reported, so that nothing it serves counts as missing."""

import re
from collections.abc import Iterator

from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.reflection import INTERFACE, modifiers_of
from unwind_analysis.evaluate.values import Class, Const, Library, Unknown, Value, text_of
from unwind_analysis.frameworks.spring.annotations import is_off, known_name, simple_name
from unwind_analysis.frameworks.spring.applications import Application
from unwind_analysis.frameworks.spring.catalog import Catalog, extends
from unwind_analysis.frameworks.spring.mappings import has_foreign_override
from unwind_analysis.frameworks.spring.paths import piece_of
from unwind_analysis.frameworks.spring.properties import Properties
from unwind_analysis.routing.records import Mount, Piece, Place

_REPOSITORIES = tuple(
    f"{kind}Repository"
    for kind in (
        "Crud",
        "ListCrud",
        "PagingAndSorting",
        "ListPagingAndSorting",
        "Jpa",
        "Mongo",
        "Neo4j",
        "Cassandra",
    )
)
# Types of Spring and the platform that a controller may have from a `*` import.
_PLATFORM_TYPE = re.compile(
    r"\w+Aware|\w+Bean|\w+Listener|\w*ErrorController|\w*ExceptionHandler|Serializable|Runnable|\w*Closeable"
)
_CHANGES_MAPPINGS = ("getMappingForMethod", "registerHandlerMethod")


def unknown_mount(piece: Piece, reason: str) -> Mount:
    return Mount(piece=piece, child=None, reason=reason, is_foreign=True)


def foreign_supertype(catalog: Catalog, cls: Class, *, has_handlers: bool) -> str | None:
    """Return a controller's supertype from outside the project, if it may declare mappings."""
    package = catalog.language.namespace_of(cls).split(".")[:3]
    for one in catalog.hierarchy(cls):
        for position, base in enumerate(classes.bases(catalog.vm, one)):
            if isinstance(base, Class):
                continue
            name, path = simple_name(base) or "a supertype", base.path if isinstance(base, Library) else ""
            is_platform = known_name(base) and "." in path and path.split(".")[:3] != package
            if is_platform or _PLATFORM_TYPE.fullmatch(name):
                continue
            is_superclass = position == 0 and "extends" in modifiers_of(one)
            if (
                is_superclass
                or name.endswith("Api")
                or not has_handlers
                or has_foreign_override(catalog, cls)
            ):
                return name
    return None


def data_rest_base(properties: Properties) -> Value:
    return properties.get("spring.data.rest.base-path") or Const("")


def unmodelled_mounts(catalog: Catalog, app: Application, properties: Properties) -> Iterator[Mount]:
    registering = catalog.vm.sources.mentioning("registerMapping")
    for cls in app.beans:
        for method, declared in catalog.bean_methods(cls):
            if known_name(declared) == "RouterFunction" and method.definition:
                yield unknown_mount(Piece("", Place(method.definition)), "functional routes are not modelled")
        changes_mappings = extends(catalog.vm, cls, "RequestMappingHandlerMapping") and any(
            method.name in _CHANGES_MAPPINGS for method in catalog.methods(cls)
        )
        if changes_mappings or (cls.node.at.path in registering and not cls.node.at.body):
            yield unknown_mount(
                Piece("", Place(cls.node.at)), f"`{cls.node.name}` registers mappings at run time"
            )
    if app.uses("data-rest", "data-rest-webmvc") or catalog.vm.sources.mentioning("RepositoryRestResource"):
        yield from _repositories(catalog, app, properties)


def _repositories(catalog: Catalog, app: Application, properties: Properties) -> Iterator[Mount]:
    vm, base = catalog.vm, data_rest_base(properties)
    strategy = text_of(properties.get("spring.data.rest.detection-strategy")) or ""
    exports_all = app.uses("data-rest", "data-rest-webmvc") and strategy.lower() != "annotated"
    words = ("RepositoryRestResource", *(_REPOSITORIES if exports_all else ()))
    found = list(dict.fromkeys(one for word in words for one in catalog.mentioning(word)))
    for cls in found:
        if catalog.annotations.find(cls, "NoRepositoryBean"):
            found += [one for one in catalog.mentioning(cls.node.name or "") if one not in found]
            continue
        mark = catalog.annotations.find(cls, "RepositoryRestResource")
        is_repository = mark or (exports_all and extends(vm, cls, *_REPOSITORIES))
        if (
            not is_repository
            or INTERFACE not in modifiers_of(cls)
            or catalog.build_of(cls).folder not in app.build.needs
        ):
            continue
        if mark and is_off(mark.items(vm, "exported")):
            continue
        own = "".join(text_of(one) or "" for one in mark.items(vm, "path")) if mark else ""
        path = "/".join(filter(None, ((text_of(base) or "").rstrip("/"), own.strip("/"))))
        piece = piece_of(
            Const("" if isinstance(base, Unknown) else path), Place(mark.at if mark else cls.node.at)
        )
        yield unknown_mount(piece, f"Spring Data REST makes the routes of `{cls.node.name}`")
