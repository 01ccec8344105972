"""Read the tagged docs among a project's artifacts."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from unwind_analysis.tagged.pages import Item, Page, read_page
from unwind_analysis.workspace.doc_paths import is_tagged_doc
from unwind_analysis.workspace.reading import content_of


class Problem(NamedTuple):
    """`cause` follows the file's name, as in "is larger than 2 MB"."""

    path: str
    cause: str


@dataclass(frozen=True, eq=False)
class Docs:
    pages: tuple[Page, ...] = ()
    problems: tuple[Problem, ...] = ()

    @cached_property
    def items(self) -> list[Item]:
        return [item for page in self.pages for item in page.items]


def read_docs(files: Mapping[str, bytes]) -> Docs:
    """`files` go by their paths from `docs/unwind/`."""
    pages, problems = [], []
    for path in sorted(filter(is_tagged_doc, files)):
        try:
            text, problem = content_of(files[path], path)
        except OSError as error:
            text, problem = None, f"cannot be read: {error.strerror}"
        if text is None:
            problems.append(Problem(path, problem or "cannot be read"))
        else:
            pages.append(read_page(path, text))
    return Docs(tuple(pages), tuple(problems))
