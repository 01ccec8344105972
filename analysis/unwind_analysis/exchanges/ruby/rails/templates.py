"""Find the templates of an action or of a partial."""

import posixpath
from typing import NamedTuple

from unwind_analysis.exchanges.ruby.rails.controller import Controller
from unwind_analysis.languages.ruby.objects import Namespace
from unwind_analysis.orms.ruby.active_record.naming import inflections_of

_VIEWS = "app/views"
_FORMAT_BY_HANDLER = {"jbuilder": "json", "builder": "xml", "rabl": "json", "jb": "json"}
_FORMAT_BY_HANDLER |= dict.fromkeys(("erb", "haml", "slim"), "html")


class Template(NamedTuple):
    path: str
    format: str

    @property
    def is_jbuilder(self) -> bool:
        return self.path.endswith(".jbuilder")


def templates_of(controller: Controller, name: str, *, is_partial: bool = False) -> list[Template]:
    """A name without a folder is looked for in the controller's, and then in those of its parents."""
    session = controller.exchange.session
    rules, line = inflections_of(session), controller.cls.ancestors(session.vm)
    classes = [one for one in line if isinstance(one, Namespace) and one.is_class and one.at]
    roots = [one.at.path.rpartition("app/controllers/")[0] + _VIEWS for one in classes if one.at]
    folder, _, stem = name.partition(".")[0].rpartition("/")
    folders = [folder.strip("/")] if "/" in name else []
    if not folders:
        controller.asked.add(("controller", None))
        folders = [rules.underscore(one.name).removesuffix("_controller") for one in classes]
    start = f"_{stem}." if is_partial else f"{stem}."
    for prefix in folders:
        for root in dict.fromkeys((*roots, _VIEWS)):
            place = posixpath.join(root, prefix).rstrip("/")
            found = [one for one in session.memory.entries(place) or () if one.startswith(start)]
            if found:
                return [Template(f"{place}/{one}", _format_of(one)) for one in found]
    return []


def _format_of(file_name: str) -> str:
    _, *middle, handler = file_name.split(".")
    return middle[-1].partition("+")[0] if middle else _FORMAT_BY_HANDLER.get(handler, handler)
