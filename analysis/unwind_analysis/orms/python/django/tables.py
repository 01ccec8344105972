"""Work out the fields and the table of each model, as Django's metaclass does."""

from dataclasses import dataclass, replace
from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail.chains import flag_of, texts_of
from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.values import Class, Library, Seq, Value, text_of
from unwind_analysis.orms.python.django import libraries
from unwind_analysis.orms.python.django.checks import checks_of
from unwind_analysis.orms.python.django.declarations import (
    assignments,
    attribute,
    kind_among,
    last_name,
    library_paths,
    made_of,
    setting_of,
)
from unwind_analysis.orms.python.django.fields import (
    FOREIGN_KEY,
    MANY_TO_MANY,
    ONE_TO_ONE,
    Field,
    Reference,
    read_fields,
    reference_to,
)
from unwind_analysis.orms.python.django.finding import find_classes, is_known_base, may_be_model
from unwind_analysis.orms.python.django.project import Project
from unwind_analysis.routing.recorder import alternatives, flattened
from unwind_analysis.shapes.entities import Check

_TOKENS = "rest_framework.authtoken"


@dataclass(frozen=True, slots=True)
class Table:
    """A model. `own` are the fields of its own table, and `fields` has its parents' too.

    A proxy has its parent's table and no fields of its own. A library's model has no `at`.
    """

    reference: Reference
    label: str
    name: str
    table: str
    at: ir.Site | None
    own: tuple[Field, ...]
    fields: dict[str, Field]
    uniques: tuple[tuple[str, ...], ...] = ()
    is_abstract: bool = False
    proxy_of: "Table | None" = None
    checks: tuple[Check, ...] = ()

    @property
    def key(self) -> Field | None:
        return next((one for one in (*self.own, *self.fields.values()) if one.is_primary), None)

    def field(self, name: str) -> Field | None:
        return self.key if name == "pk" else self.fields.get(name)


class Tables:
    def __init__(self, session: Session, project: Project) -> None:
        self._session = session
        self._vm = session.vm
        self._project = project

    def all(self) -> list[Table]:
        declared = (one for same in self._declared().values() for one in same)
        return [table for one in declared if (table := self.of(self.model(one)))]

    def of(self, model: Value | None) -> Table | None:
        if isinstance(model, Library) and (label := libraries.concrete_label(model.path)):
            # REST framework's `Token` makes itself abstract where its app is not installed.
            is_abstract = model.path.startswith(_TOKENS) and self._project.lacks(_TOKENS)
            return replace(_library_table(label), is_abstract=is_abstract)
        if not isinstance(model, Class):
            return None
        return self._session.memo(("django model", model.node.at), partial(self._read, model), None)

    def model(self, reference: Reference | None) -> Value | None:
        """Return the class that a reference names."""
        if reference is None:
            return None
        if reference.path:
            return _one_class(self._vm.member(self._vm.module(reference.path), reference.name))
        label, _, name = reference.name.rpartition(".")
        if "." in label:
            return Library(reference.name)
        for candidate in self._declared().get(name.lower(), ()):
            cls = self.model(candidate)
            if isinstance(cls, Class) and may_be_model(self._vm, cls) and self._label(cls) == label:
                return cls
        known = next((one for one in libraries.CONCRETE if one.lower() == reference.name.lower()), None)
        return Library(f"django.contrib.{label}.models.{last_name(known)}") if known else None

    def target(self, field: Field) -> Table | None:
        table = self.of(self.model(field.target))
        return table.proxy_of or table if table else None

    def stored_as(self, field: Field) -> Field:
        """Return the field whose values a key holds, or any other field itself."""
        seen = []
        while field.target and field not in seen and (table := self.target(field)):
            seen.append(field)
            field = table.field(field.target_field or "pk") or field
        return field

    def reverse(self, table: Table, name: str) -> Field | None:
        """Return a relationship as it is seen from its target."""
        found: dict[tuple[str, str], Field] = self._session.memo("django reverses", self._reverses, {})
        return found.get((table.table, name))

    def _declared(self) -> dict[str, list[Reference]]:
        return self._session.memo("django classes", partial(find_classes, self._session.memory), {})

    def _reverses(self) -> dict[tuple[str, str], Field]:
        found = {}
        for table in (one for one in self.all() if not one.is_abstract):
            for field in table.own:
                if field.target and (target := self.target(field)):
                    is_single, own = field.kind == ONE_TO_ONE, table.name.lower()
                    name = field.related_name or own + "_set" * (not is_single)
                    name = name.replace("%(class)s", own).replace("%(app_label)s", table.label)
                    kind = FOREIGN_KEY if is_single else MANY_TO_MANY
                    found[target.table, name] = Field(name, kind, field.at, target=table.reference)
        return found

    def _is_abstract(self, cls: Class) -> bool:
        meta = classes.find(self._vm, [cls], "Meta", cls)
        return bool(meta and flag_of(classes.find(self._vm, [meta], "abstract", meta)))

    def _meta(self, cls: Class) -> Value | None:
        """Only an abstract model hands its `Meta` down."""
        line = (one for one in classes.ancestry(self._vm, cls)[1:] if isinstance(one, Class))
        return classes.find(self._vm, [cls, *filter(self._is_abstract, line)], "Meta", cls)

    def _label(self, cls: Class) -> str:
        def read() -> str:
            own = text_of(attribute(self._vm, self._meta(cls), "app_label"))
            return own or self._project.app_of(cls.node.at.path).label

        return self._session.memo(("django label", cls.node.at), read, "")

    def _read(self, cls: Class) -> Table | None:
        if not may_be_model(self._vm, cls):
            return None
        vm, name, label, meta = self._vm, cls.node.name or "", self._label(cls), self._meta(cls)
        own, parents = self._gather(cls)
        if not any(map(is_known_base, library_paths(vm, cls))) and not (
            parents or self._uses_django(cls, own)
        ):
            return None
        reference, is_abstract = Reference(name, cls.node.at.path), self._is_abstract(cls)
        if parents and flag_of(attribute(vm, meta, "proxy")):
            proxy = replace(parents[0], reference=reference, label=label, name=name, at=cls.node.at)
            return replace(proxy, own=(), proxy_of=parents[0])
        if not is_abstract:
            own = [_resolved(one, reference, label) for one in own]
            own = self._with_key(cls, own, parents)
            if setting_of(vm, meta, "order_with_respect_to"):
                own.append(Field("_order", "IntegerField", is_editable=False))
        own = [replace(one, at=one.at or cls.node.at) for one in own]
        fields = {one.name: one for one in (*(f for parent in parents for f in parent.fields.values()), *own)}
        table = (text_of(attribute(vm, meta, "db_table")) or "").replace('"', "") or f"{label}_{name.lower()}"
        uniques = self._uniques(meta)
        found = Table(reference, label, name, table, cls.node.at, tuple(own), fields, uniques, is_abstract)
        return replace(found, checks=tuple(checks_of(vm, attribute(vm, meta, "constraints"), fields)))

    def _gather(self, cls: Class) -> tuple[list[Field], list[Table]]:
        """Return the fields that the class and its abstract bases declare, and the models that it extends."""
        vm, taken = self._vm, set[str]()
        own: list[Field] = []
        parents: list[Table] = []
        covered: list[Value] = []
        for base in classes.ancestry(vm, cls):
            inherited: list[Field] = []
            if base in covered:
                continue
            table = None if base is cls else self.of(base)
            if table and not table.is_abstract:
                parents += (
                    [table.proxy_of or table] if all(one.table != table.table for one in parents) else []
                )
                covered += classes.ancestry(vm, base) if isinstance(base, Class) else []
            elif isinstance(base, Class):
                declared = assignments(vm, base) if may_be_model(self._vm, base) else {}
                for name, (value, at) in declared.items():
                    inherited += read_fields(vm, name, value, at) if name not in taken else []
                taken.update(declared)
            elif isinstance(base, Library):
                supplied = table.own if table else libraries.abstract_fields(base.path) or ()
                inherited = [one for one in supplied if one.name not in taken]
                taken.update(one.name for one in inherited)
            own = inherited + own
        return own, parents

    def _uses_django(self, cls: Class, own: list[Field]) -> bool:
        """A base that is not known is taken for a model if Django's fields are declared on it."""
        made = (made_of(self._vm, attribute(self._vm, cls, one.name)) for one in own)
        return any(path.startswith("django.db.") for one in made if one for path in one.paths)

    def _with_key(self, cls: Class, own: list[Field], parents: list[Table]) -> list[Field]:
        links = [one for one in own if one.is_parent_link]
        for parent in parents[len(links) :]:
            link = Field(
                f"{parent.name.lower()}_ptr", ONE_TO_ONE, target=parent.reference, on_delete="cascade"
            )
            links.append(replace(link, is_parent_link=True, is_unique=True, is_editable=False))
        own = [*(one for one in links if one not in own), *own]
        composite = made_of(self._vm, attribute(self._vm, cls, "pk"))
        if composite and "CompositePrimaryKey" in composite.names:
            parts = texts_of(Seq(composite.given.positional))
            return [replace(one, is_primary=one.name in parts or one.column in parts) for one in own]
        if any(one.is_primary for one in own):
            return own
        if links:
            return [replace(one, is_primary=one is links[0]) for one in own]
        named = self._project.app_of(cls.node.at.path).auto_field or ""
        kind = kind_among([named], ("BigAutoField",)) or "AutoField"
        return [Field("id", kind, is_primary=True, is_blank=True, generator="autoincrement"), *own]

    def _uniques(self, meta: Value | None) -> tuple[tuple[str, ...], ...]:
        together, constraints = (attribute(self._vm, meta, one) for one in ("unique_together", "constraints"))
        sets = together.items if isinstance(together, Seq) else []
        sets = [Seq(sets)] if sets and text_of(sets[0]) else list(sets)
        for _, listed in flattened(constraints) if constraints else ():
            made = made_of(self._vm, listed)
            if made and "UniqueConstraint" in made.names and not made.option("condition"):
                sets += filter(None, [made.option("fields")])
        return tuple(dict.fromkeys(tuple(names) for one in sets if (names := texts_of(one))))


def _library_table(label: str) -> Table:
    app, _, name = label.partition(".")
    own = libraries.CONCRETE[label]
    return Table(
        Reference(label),
        app,
        name,
        libraries.OWN_TABLES.get(label, f"{app}_{name.lower()}"),
        None,
        own,
        {one.name: one for one in own},
    )


def _one_class(value: Value) -> Value:
    return next((one for _, one in alternatives(value) if reference_to(one)), value)


def _resolved(field: Field, model: Reference, label: str) -> Field:
    """A name without an app means the app of the concrete model, wherever the field was declared."""

    def complete(reference: Reference | None) -> Reference | None:
        if reference is None or reference.path or "." in reference.name:
            return reference
        return model if reference.name == "self" else Reference(f"{label}.{reference.name}")

    return replace(field, target=complete(field.target), through=complete(field.through))
