"""Split a project into applications, and say which classes each has as beans.

An application has what its component scans and imports reach on its class path. A controller that none has
belongs to the applications that could load it by other means, or else to its web archive or its module.
"""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from unwind_analysis import ir
from unwind_analysis.evaluate import reflection
from unwind_analysis.evaluate.branches import circumstance
from unwind_analysis.evaluate.reflection import Build
from unwind_analysis.evaluate.values import Class, Conditions, Obj, Value, text_of
from unwind_analysis.frameworks.spring.annotations import Merged, listed, simple_name
from unwind_analysis.frameworks.spring.catalog import APPLICATIONS, CONTROLLERS, Catalog, is_concrete
from unwind_analysis.frameworks.spring.properties import Properties

DESCRIPTOR = "src/main/webapp/WEB-INF/web.xml"

_SCANS = ("SpringBootApplication", "SpringCloudApplication", "ComponentScan")
_PACKAGES = ("value", "basePackages", "scanBasePackages")
_REGISTERS = (
    "src/main/resources/META-INF/spring.factories",
    "src/main/resources/META-INF/spring/org.springframework.boot.autoconfigure.AutoConfiguration.imports",
)
_CLASS_NAME = re.compile(r"[\w.$]+")
_BOOT_LIBRARIES = ("spring-boot-starter-parent", "org.springframework.boot", "spring-boot-gradle-plugin")


@dataclass(eq=False)
class Application:
    at: ir.Site
    build: Build
    beans: dict[Class, Conditions] = field(default_factory=dict)
    # The beans that `@Import` or `@Bean` declares, which need not be components.
    declared: set[Class] = field(default_factory=set)
    scans: list[re.Pattern[str]] = field(default_factory=list)
    # Whether it has beans from places that were not read, such as XML.
    is_open: bool = False

    @property
    def boot_version(self) -> int | None:
        return boot_version_of(self.build)

    def uses(self, *libraries: str) -> bool:
        return any(name.endswith(libraries) for name in self.build.libraries)


def boot_version_of(build: Build) -> int | None:
    versions = (build.libraries.get(name, "")[:1] for name in _BOOT_LIBRARIES)
    return next((int(version) for version in versions if version.isdecimal()), None)


def find_applications(catalog: Catalog) -> list[Application]:
    mains = [cls for cls in catalog.classes if _starts_application(catalog, cls)]
    apps = [_Scanner(catalog, main).app for main in mains]
    claimed = {cls for app in apps for cls in app.beans}
    descriptors = (path for path in catalog.vm.sources.named("web.xml") if path.endswith(DESCRIPTOR))
    archives = sorted(map(catalog.language.build_of, descriptors), key=lambda build: len(build.needs))
    modules: dict[str, Application] = {}
    for cls in (one for one in catalog.classes if one not in claimed and is_concrete(one)):
        build = catalog.build_of(cls)
        hosts = [app for app in apps if app.build.folder == build.folder]
        hosts = hosts or [app for app in apps if build.folder in app.build.needs]
        for app in hosts:
            app.beans[cls] = (*_unscanned(catalog, app, cls), *catalog.conditions_on(cls))
        if hosts:
            continue
        if host := _optional_host(catalog, apps, cls):
            wording = f"if `{build.name or build.folder}` is on the class path"
            host.beans[cls] = (circumstance(wording), *catalog.conditions_on(cls))
        else:
            build = next((one for one in archives if build.folder in one.needs), build)
            module = modules.setdefault(build.folder, Application(catalog.site_of(cls), build, is_open=True))
            module.beans[cls] = catalog.conditions_on(cls)
    return [*apps, *modules.values()]


def properties_of(catalog: Catalog, app: Application) -> Properties:
    sources = (
        one for cls in app.beans for one in catalog.annotations.all(cls) if one.name == "PropertySource"
    )
    names = (text_of(value) for source in sources for value in source.items(catalog.vm, "value"))
    return Properties(catalog.vm, app.build.needs, [name for name in names if name])


def _starts_application(catalog: Catalog, cls: Class) -> bool:
    """`@EnableAutoConfiguration` also stands on mere configuration classes."""
    if not is_concrete(cls) or not catalog.annotations.find(cls, *APPLICATIONS):
        return False
    has_main = any(method.name in ("main", "configure") for method in catalog.methods(cls))
    return has_main or catalog.annotations.find(cls, *_SCANS[:2]) is not None


def _optional_host(catalog: Catalog, apps: list[Application], cls: Class) -> Application | None:
    """Return the application that a module is a switched-off part of: the only one that would scan it."""
    build, package = catalog.build_of(cls), f".{catalog.language.namespace_of(cls)}."
    hosts = [app for app in apps if any(scan.match(package) for scan in app.scans)]
    is_web_archive = catalog.vm.sources.is_file(posixpath.join(build.folder, DESCRIPTOR))
    is_part = len(hosts) == 1 and build.root is not None and build.root == hosts[0].build.root
    return hosts[0] if is_part and not is_web_archive else None


def _unscanned(catalog: Catalog, app: Application, cls: Class) -> Conditions:
    """A controller beside its application, which nothing scans or names, is the classic cause of a 404."""
    name = cls.node.name or ""
    is_near = catalog.build_of(cls).folder == app.build.folder and catalog.annotations.find(cls, *CONTROLLERS)
    if is_near and not app.is_open and len(catalog.vm.sources.mentioning(name)) == 1:
        return (circumstance(f"`{name}` is outside the application's component scan", is_dead=True),)
    return (circumstance(f"if `{name}` is made a bean by other means than the component scan"),)


class _Scanner:
    def __init__(self, catalog: Catalog, main: Class) -> None:
        self._catalog = catalog
        self._vm = catalog.vm
        build = catalog.build_of(main)
        self.app = Application(catalog.site_of(main), build)
        self._properties = Properties(catalog.vm, build.needs, [])
        self._components = [
            cls
            for cls in catalog.classes
            if catalog.build_of(cls).folder in build.needs and catalog.is_component(cls)
        ]
        pending: list[tuple[Class, Conditions]] = [
            (cls, ()) for cls in (main, *self._auto_configurations(main))
        ]
        for cls, conditions in pending:
            conditions = (*conditions, *catalog.conditions_on(cls))
            if cls not in self.app.beans or len(conditions) < len(self.app.beans[cls]):
                self.app.beans[cls] = conditions
                pending += [(one, conditions + more) for one, more in self._brought_by(cls)]

    def _auto_configurations(self, main: Class) -> list[Class]:
        catalog, vm = self._catalog, self._vm
        paths = (posixpath.join(folder, name) for folder in self.app.build.needs for name in _REGISTERS)
        texts = [
            (vm.sources.data(path) or b"").decode(errors="replace")
            for path in paths
            if vm.sources.is_file(path)
        ]
        names = (name for text in texts for name in _CLASS_NAME.findall(re.sub("#.*", "", text)))
        mark = catalog.annotations.find(main, *APPLICATIONS)
        excluded = mark.items(vm, "exclude") if mark else []
        found = (catalog.language.class_named(vm, name, main.node.at.path) for name in names)
        return [one for one in found if isinstance(one, Class) and one not in excluded]

    def _brought_by(self, cls: Class) -> Iterator[tuple[Class, Conditions]]:
        catalog = self._catalog
        marks: list[Merged] = []
        for owner in catalog.hierarchy(cls):
            marks += catalog.annotations.all(owner)
            scans = [mark for mark in catalog.annotations.all(owner) if mark.name in _SCANS]
            # A `@ComponentScan` beside `@SpringBootApplication` takes the place of the one within it.
            for scan in [one for one in scans if one.name == "ComponentScan" and one.is_direct] or scans:
                yield from self._scan(owner, scan)
        for one in reflection.classes_in(self._vm, cls.node.at.path):
            # A component that is nested in a bean's class is loaded with it.
            if one.qualified_name.rpartition(".")[0] == cls.qualified_name and catalog.is_component(one):
                yield one, ()
        declarations: list[tuple[Value, Conditions]] = []
        for mark in marks:
            self.app.is_open = self.app.is_open or mark.name in ("ImportResource", "ComponentScans")
            if mark.name == "Import":
                declarations += [(one, ()) for one in mark.items(self._vm, "value")]
        declarations += [
            (made, catalog.conditions_on(method))
            for method, declared in catalog.bean_methods(cls)
            if isinstance(declared, Class) and declared in catalog.classes
            for made in self._made_as(declared, method.owner)
        ]
        for declared, conditions in declarations:
            if isinstance(declared, Class) and is_concrete(declared):
                self.app.declared.add(declared)
                yield declared, conditions

    def _made_as(self, declared: Class, maker: Class) -> list[Class]:
        """A bean that is declared by an abstract type is of a subclass which its maker's file names."""
        if is_concrete(declared):
            return [declared]
        catalog = self._catalog
        subclasses = (one for one in catalog.classes if declared in catalog.hierarchy(one)[1:])
        mentioning = self._vm.sources.mentioning
        return [
            one for one in subclasses if one.node.name and maker.node.at.path in mentioning(one.node.name)
        ]

    def _scan(self, cls: Class, scan: Merged) -> Iterator[tuple[Class, Conditions]]:
        vm, namespace_of = self._vm, self._catalog.language.namespace_of
        named = [text_of(self._properties.resolve(one)) for one in scan.items(vm, *_PACKAGES)]
        markers = scan.items(vm, "basePackageClasses", "scanBasePackageClasses")
        named += [namespace_of(one) if isinstance(one, Class) else None for one in markers]
        self.app.is_open = self.app.is_open or None in named
        packages = [one for text in named if text for one in re.split(r"[,;\s]+", text) if one]
        scanned = re.compile(
            "|".join(map(_package_pattern, packages if named else [namespace_of(cls)])) or "(?!)"
        )
        self.app.scans.append(scanned)
        filters = scan.items(vm, "excludeFilters")
        for one in self._components:
            if scanned.match(f".{namespace_of(one)}."):
                excluded = [self._is_excluded(one, by) for by in filters]
                doubt = (circumstance("unless a filter of `{}` excludes it", scan.at),)
                if True not in excluded:
                    yield one, doubt if None in excluded else ()

    def _is_excluded(self, cls: Class, by: Value) -> bool | None:
        if not isinstance(by, Obj):
            return None
        kind = simple_name(by.slots["type"]) if "type" in by.slots else "ANNOTATION"
        given = by.slots.get("classes") or by.slots.get("value")
        types = [] if given is None else listed(given)
        if kind == "ASSIGNABLE_TYPE":
            return any(one in types for one in self._catalog.hierarchy(cls))
        if kind == "ANNOTATION":
            return any(self._catalog.has_annotation(cls, one) for one in types)
        # Spring Boot's own two filters, which applications repeat, leave ordinary components alone.
        return False if types and not any(isinstance(one, Class) for one in types) else None


def _package_pattern(package: str) -> str:
    parts = (
        r"(\.\w+)*" if part == "**" else r"\." + re.escape(part).replace(r"\*", r"\w*")
        for part in package.split(".")
    )
    return ("".join(parts) if package else "") + r"\."
