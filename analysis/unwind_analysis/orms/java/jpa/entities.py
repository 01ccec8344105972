"""Find JPA's entities, and follow the queries of Spring Data's repositories."""

import re
from collections.abc import Iterable

from unwind_analysis.detail.chains import receiver_of
from unwind_analysis.detail.model import Model
from unwind_analysis.evaluate import reflection
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Applied, Arguments, Class, Library, Unknown, Value
from unwind_analysis.orms.java.jpa.hierarchy import EntityClass
from unwind_analysis.orms.java.jpa.mapping import map_classes
from unwind_analysis.orms.java.jpa.naming import naming_of
from unwind_analysis.shapes.entities import Entity
from unwind_analysis.typings.java import generics
from unwind_analysis.typings.java.marks import Marks, type_name

_DECLARES = re.compile(rb"@(?:\w+\.persistence\.)?Entity\b")
_GIVE_ONE = ("findById", "findOne", "getOne", "getById", "getReferenceById", "save", "saveAndFlush")
_GIVE_MANY = ("findAll", "findAllById", "saveAll")


class Jpa(Model):
    name = "jpa"
    title = "JPA"
    covers = (
        "Entities by field or by getter, mapped superclasses, the three kinds of inheritance, embedded and "
        "derived ids, join and collection tables, the names of Spring Boot and of plain Hibernate; "
        "Spring Data's repositories"
    )
    omits = "Mappings in XML, a project's own naming strategy, secondary tables, converters' types"

    def entities(self) -> Iterable[Entity]:
        session, vm = self.session, self.vm
        found = (
            cls for path in session.memory.matching(_DECLARES) for cls in reflection.classes_in(vm, path)
        )
        marked = (one for one in found if Marks(vm, one).has("Entity"))
        return map_classes([EntityClass(vm, naming_of(session, one.node.at.path), one) for one in marked])

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        receiver, name = receiver_of(callee)
        declared = self.session.types.of(receiver) if receiver else None
        stored = stored_by(self.vm, declared) if isinstance(declared, Class) else None
        if stored is None:
            return None
        self.vm.touch(stored.node.at)
        if name in _GIVE_MANY and not arguments.positional:
            return self.session.typed(Applied(Library("List"), (stored,)))
        return self.session.typed(stored) if name in _GIVE_ONE else None


def stored_by(vm: Machine, repository: Class) -> Class | None:
    """Return the entity of a repository of Spring Data."""
    bases = (one for one in generics.library_bases(vm, repository) if "Repository" in type_name(one))
    stored = next((one for base in bases for one in generics.arguments_of(base)[:1]), None)
    return stored if isinstance(stored, Class) else None
