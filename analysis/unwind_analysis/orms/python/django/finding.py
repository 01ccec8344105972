"""Tell which classes may be Django's models, before any of their fields is read."""

import re
from collections import defaultdict

from unwind_analysis import ir
from unwind_analysis.detail.memory import Memory
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Class
from unwind_analysis.orms.python.django import libraries
from unwind_analysis.orms.python.django.declarations import bindings_in, library_paths
from unwind_analysis.orms.python.django.fields import Reference

_USES_ORM = re.compile(rb"django\.(?:contrib\.gis\.)?db\b|django\.contrib\.auth\.(?:models|base_user)")
_DECLARES = re.compile(rb"models\.(?:Model\b|\w+(?:Field|Key)\()")
_HAS_CLASS = re.compile(rb"class \w+\(")
_MODELS_FILE = re.compile(r"(^|[/_])models(/|\.py$|_\w+\.py$)")
_MIGRATION = re.compile(r"(^|/)\w*migrations/")
_OTHER_MODEL = re.compile(r"\.models\.(?!\w*(Manager|QuerySet|Field|Choices|Form)$)|Model$")
_NOT_MODELS = ("pydantic", "sql", "django.db.", "django.forms.")


def find_classes(memory: Memory) -> dict[str, list[Reference]]:
    """Return the classes that may be models, by their names in lower case. Nothing is evaluated."""
    found = defaultdict(list)
    if not memory.matching(_USES_ORM):
        return {}
    declaring = set(memory.matching(_DECLARES))
    for path in memory.matching(_HAS_CLASS):
        if (path in declaring or _MODELS_FILE.search(path)) and not _MIGRATION.search(path):
            body = memory.body(path, ()) or ir.Body(())
            for name in dict.fromkeys(n for n, one in bindings_in(body.statements) if _is_class(one.value)):
                found[name.lower()].append(Reference(name, path))
    return dict(found)


def may_be_model(vm: Machine, cls: Class) -> bool:
    return any(
        is_known_base(path) or (_OTHER_MODEL.search(path) and not path.startswith(_NOT_MODELS))
        for path in library_paths(vm, cls)
    )


def is_known_base(path: str) -> bool:
    return libraries.abstract_fields(path) is not None or libraries.concrete_label(path) is not None


def _is_class(node: ir.Node) -> bool:
    return (
        _is_class(node.target)
        if isinstance(node, ir.Decorate)
        else isinstance(node, ir.Class) and bool(node.bases)
    )
