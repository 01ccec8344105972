"""The project's classes that Spring may use. Files are picked by their words, so most stay unparsed."""

import re
from collections.abc import Iterator
from functools import cache

from unwind_analysis import ir
from unwind_analysis.evaluate import classes, reflection
from unwind_analysis.evaluate.branches import circumstance, truth
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.reflection import ANNOTATION, INTERFACE, METHOD, Build, Member, Reflective
from unwind_analysis.evaluate.values import Class, Conditions, Value
from unwind_analysis.frameworks.spring.annotations import Annotations, Merged, known_name, simple_name

APPLICATIONS = ("SpringBootApplication", "SpringCloudApplication", "EnableAutoConfiguration")
DATA_REST_CONTROLLERS = ("RepositoryRestController", "BasePathAwareController")
CONTROLLERS = ("RestController", "Controller", *DATA_REST_CONTROLLERS)
CONFIGURING_METHODS = (
    "addInterceptors",
    "addViewControllers",
    "configurePathMatch",
    "configurePathMatching",
    "createRequestMappingHandlerMapping",
    "getRequestMappingHandlerMapping",
    "getServletMappings",
)
_COMPONENTS = (
    *APPLICATIONS,
    *CONTROLLERS,
    "AutoConfiguration",
    "Component",
    "Configuration",
    "ControllerAdvice",
    "Named",
    "Repository",
    "RestControllerAdvice",
    "Service",
    "SpringBootConfiguration",
)
# Whatever serves a route is a web application, so that is no condition.
_CONDITION = re.compile("Profile$|Conditional(?!OnWebApplication)")
_WORDS = (
    *CONFIGURING_METHODS,
    "@ComponentScan",
    "@Import",
    "@ImportResource",
    "@PropertySource",
    "RequestMappingInfo",
    "RouterFunction",
    "setContextPath",
)


class Catalog:
    def __init__(self, vm: Machine) -> None:
        assert isinstance(vm.language, Reflective)
        self.vm = vm
        self.language = vm.language
        self.annotations = Annotations(vm)
        self.hierarchy = cache(self._hierarchy)
        self.classes = self._discover()
        self.setting_context_path = vm.sources.mentioning("setContextPath")

    def mentioning(self, word: str) -> list[Class]:
        return [
            cls for path in self.vm.sources.mentioning(word) for cls in reflection.classes_in(self.vm, path)
        ]

    def build_of(self, cls: Class) -> Build:
        return self.language.build_of(cls.node.at.path)

    def site_of(self, cls: Class) -> ir.Site:
        """Return the annotation that makes the class a bean, or else the class."""
        stereotype = self.annotations.find(cls, *_COMPONENTS)
        return stereotype.at if stereotype else cls.node.at

    def is_component(self, cls: Class) -> bool:
        return is_concrete(cls) and self.annotations.find(cls, *_COMPONENTS) is not None

    def has_annotation(self, cls: Class, wanted: Value) -> bool:
        name = simple_name(wanted) or ""
        if self.inherited(cls, *(CONTROLLERS if name == "Controller" else (name,))):
            return True
        pending = list(self.hierarchy(cls))
        for one in pending:
            types = [annotation.type for annotation in self.annotations.direct(one)]
            if name in map(simple_name, types):
                return True
            pending += [meta for meta in types if isinstance(meta, Class) and meta not in pending]
        return False

    def is_hidden(self, subjects: list[Class | Member]) -> bool:
        """Say whether springdoc or Springfox is told to leave one of these out of the API's documents."""
        for annotation in (one for subject in subjects for one in self.annotations.direct(subject)):
            name, hidden = simple_name(annotation.type), annotation.attributes.get("hidden")
            if name in ("Hidden", "ApiIgnore") or (hidden and truth(self.vm, hidden.value(self.vm)).guess):
                return True
        return False

    def inherited(self, cls: Class, *names: str) -> Merged | None:
        return next(filter(None, (self.annotations.find(one, *names) for one in self.hierarchy(cls))), None)

    def methods(self, cls: Class) -> list[Member]:
        """Return the methods of the class and of its supertypes, in the order that Spring searches them."""
        members = (member for one in self.hierarchy(cls) for member in reflection.members_of(self.vm, one))
        return [member for member in members if METHOD in member.modifiers]

    def bean_methods(self, cls: Class) -> Iterator[tuple[Member, Value]]:
        """Yield each `@Bean` method with the type that it declares."""
        for method in self.methods(cls):
            if self.annotations.find(method, "Bean"):
                yield method, method.declared_type(self.vm)

    def conditions_on(self, subject: Class | Member) -> Conditions:
        marks = self.annotations.all(subject)
        sites = (one.at for one in marks if _CONDITION.match(one.name))
        return tuple(circumstance("if `{}` holds", at) for at in dict.fromkeys(sites))

    def _hierarchy(self, cls: Class) -> list[Class]:
        """A class's interfaces come before its superclass."""
        found: list[Class] = []
        pending = [cls]
        while pending:
            if (one := pending.pop()) not in found:
                found.append(one)
                bases = [base for base in classes.bases(self.vm, one) if isinstance(base, Class)]
                pending += sorted(bases, key=lambda base: INTERFACE not in reflection.modifiers_of(base))[
                    ::-1
                ]
        return found

    def _discover(self) -> list[Class]:
        vm = self.vm
        paths = filter(vm.wiring.in_file, self.language.source_files())
        found = [cls for path in paths for cls in reflection.classes_in(vm, path)]
        found = list(dict.fromkeys(found + [cls for word in _WORDS for cls in self.mentioning(word)]))
        seen = set(found)
        for cls in found:
            if cls.node.name and self._lends_its_role(cls):
                found += [one for one in self.mentioning(cls.node.name) if one not in seen]
                seen.update(found)
        return sorted(found, key=lambda cls: cls.node.at)

    def _lends_its_role(self, cls: Class) -> bool:
        """Say whether what is annotated with the class, or extends it, may matter without saying so."""
        if is_concrete(cls):
            return False
        if ANNOTATION in reflection.modifiers_of(cls):
            return any(
                one.name.endswith(("Mapping", "Import", "Scan")) for one in self.annotations.all(cls)
            ) or bool(self.annotations.find(cls, *APPLICATIONS, *CONTROLLERS))
        configures = any(one.name in CONFIGURING_METHODS for one in reflection.members_of(self.vm, cls))
        return configures or self.annotations.find(cls, *CONTROLLERS) is not None


def is_concrete(cls: Class) -> bool:
    return "abstract" not in reflection.modifiers_of(cls)


def extends(vm: Machine, cls: Class, *names: str) -> bool:
    """Say whether the class has one of Spring's types among its supertypes."""
    return any(known_name(base) in names for base in classes.ancestry(vm, cls))
