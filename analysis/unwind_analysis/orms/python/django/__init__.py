"""Django's models. Its forms, serializers and views read them through this model."""

from collections.abc import Iterable
from functools import partial
from typing import Literal

from unwind_analysis.detail.chains import chain_of, receiver_of, texts_of
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    Arguments,
    Class,
    Const,
    Library,
    Obj,
    Seq,
    Unknown,
    Value,
    text_of,
)
from unwind_analysis.frameworks.django import lazy
from unwind_analysis.orms.python.django.choices import choice_member, is_choices
from unwind_analysis.orms.python.django.declarations import library_paths
from unwind_analysis.orms.python.django.entities import entity_of
from unwind_analysis.orms.python.django.fields import Reference
from unwind_analysis.orms.python.django.project import Project
from unwind_analysis.orms.python.django.rows import QuerySet, Row, as_dictionary, value_of_field
from unwind_analysis.orms.python.django.tables import Tables
from unwind_analysis.shapes.entities import Entity

_TRANSLATORS = ("gettext", "gettext_lazy", "gettext_noop", "ugettext", "ugettext_lazy")


Use = Literal["find", "list", "check", "save", "delete", "show"]


class UseWatcher(Model):
    """A model that is told what a generic view does with rows, forms and serializers. Only flows have one."""

    def used(self, use: Use, value: Value) -> None:
        raise NotImplementedError


class DjangoModels(Model):
    name = "django-models"
    title = "Django's models"
    covers = (
        "Fields and their subclasses, choices, constraints, abstract, proxy and multi-table inheritance, the "
        "bases of `contrib.auth` and of common packages, managers and querysets"
    )
    omits = "Fields that a metaclass, `add_to_class` or an unlisted library's base adds, and history tables"
    packages = ("django.",)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        vm = self.vm
        self.project = Project(session)
        self.tables = Tables(session, self.project)
        lazy.install(vm)
        for name in ("objects", "_default_manager", "_base_manager"):
            vm.class_values[name] = lambda cls: QuerySet(self.tables, cls) if self.tables.of(cls) else None
        for name in _TRANSLATORS:
            vm.library[f"django.utils.translation.{name}"] = lambda _, given: given.at(0, "message")
        for module in ("django.forms", "django.forms.models"):
            vm.library[f"{module}.model_to_dict"] = partial(as_dictionary, self.tables)
        vm.library["django.contrib.auth.get_user_model"] = lambda *_: self.user_model()
        vm.library["django.apps.apps.get_model"] = self._get_model
        vm.library["django.utils.module_loading.import_string"] = lambda vm, given: vm.each(
            given.at(0), lambda name: self.project.imported(name) if text_of(name) else unknown()
        )

    def entities(self) -> Iterable[Entity]:
        stored = (one for one in self.tables.all() if not one.is_abstract and not one.proxy_of)
        return [entity_of(self.tables, one, one.at) for one in stored if one.at]

    def on_use(self, use: Use, value: Value) -> None:
        for model in () if self.vm.allowance.shares_work else self.session.models:
            if isinstance(model, UseWatcher):
                model.used(use, value)

    def user_model(self) -> Value:
        named = text_of(self.project.get("AUTH_USER_MODEL"))
        return self.tables.model(Reference(named) if named else None) or unknown()

    def model_behind(self, value: Value | None) -> Value | None:
        """Return the model that a class, a row or a queryset is of, even past calls that are not known."""
        root = value if isinstance(value, Row | QuerySet) else value and chain_of(value).root
        model = (
            root.model if isinstance(root, Row | QuerySet) else root.cls if isinstance(root, Obj) else root
        )
        return next((one for one in (value, model) if self.tables.of(one)), None)

    def attribute(self, owner: Value, name: str, declared: Value) -> Value | None:
        vm = self.vm
        if isinstance(owner, Class) and isinstance(declared, Seq | Const):
            return choice_member(declared, name) if is_choices(vm, owner) else None
        if not isinstance(declared, Library | Obj):
            return None
        paths = library_paths(vm, declared.cls or declared if isinstance(declared, Obj) else declared)
        if isinstance(owner, Class) and any("Manager" in one or "as_manager" in one for one in paths):
            return QuerySet(self.tables, owner, _helpers_of(declared)) if self.tables.of(owner) else None
        is_field = isinstance(owner, Obj) and any(one.startswith("django.db.") for one in paths)
        table = self.tables.of(owner.cls) if is_field and isinstance(owner, Obj) else None
        return value_of_field(self.tables, table, name) if table else None

    def member(self, value: Library | Unknown) -> Value | None:
        owner, name = receiver_of(value)
        table = self.tables.of(owner.cls) if isinstance(owner, Obj) else None
        return (
            Row(self.tables, owner.cls).member(self.vm, name)
            if table and isinstance(owner, Obj) and owner.cls
            else None
        )

    def _get_model(self, vm: Machine, given: Arguments) -> Value:
        parts = [given.get(0, "app_label"), given.get(1, "model_name")]
        named = ".".join(texts_of(Seq(list(filter(None, parts)))))
        return (named.count(".") == 1 and self.tables.model(Reference(named))) or unknown()


def _helpers_of(manager: Value) -> tuple[Class, ...]:
    """Return the project's classes behind a manager: its own, or that of its querysets."""
    if isinstance(manager, Obj):
        return (manager.cls,) if manager.cls else ()
    root, links = chain_of(manager)
    given = (one for link in links if link.arguments for one in link.arguments.positional)
    return tuple(one for one in (root, *given) if isinstance(one, Class))
