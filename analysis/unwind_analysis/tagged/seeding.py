"""Plan the stubs of the nodes that no anchor names yet. They only ever go at the end of a page."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from unwind_analysis.markdown import code, escape
from unwind_analysis.tagged.pages import Page, read_page
from unwind_analysis.tagged.reading import Docs
from unwind_analysis.tagged.summaries import summary_of
from unwind_analysis.tagged.syntax import SCANNED, anchor_for, letters_of
from unwind_analysis.tagged.targets import Target, targets_in
from unwind_analysis.text import Text
from unwind_model.ids import file_of
from unwind_model.spec import Spec

_LAYERS = {"endpoint": "endpoints", "entity": "entities", "operation": "operations"}
_ROUTINE_SEGMENT = re.compile(r"api|rest|v\d[\w.]*|\{.*\}")
_ROUTINE_WORD = re.compile(
    r"(?i)src|app|lib|main|java|internal|pkg|index|__init__|mod|"
    r"(?:model|entit(?:y|ie)|schema|view|route|router|controller|handler|service|api|db)s?"
)
_ROLE_SUFFIX = re.compile(r"(?i)(?<=\w)[._-]?(?:controller|service(?:impl)?|routes?|handlers?|model|entity)$")
# A resource with more endpoints than this gets a page for each of its own resources.
_MOST_ON_A_PAGE = 60
_LONGEST_NAME = 60
_NO_COMPONENT = "unrelated"
_GUIDE = (
    "<!-- Write below each item what the code cannot say. To give it a priority, start a paragraph with\n"
    "MUST, SHOULD or DON'T in square brackets, and say why. Keep the comment that names its id. -->"
)


class Addition(NamedTuple):
    """`text` is the page's whole new text. Without one, its end would swallow the stubs."""

    path: str
    text: str | None
    ids: list[str]
    is_new: bool


class Seeds(NamedTuple):
    """`moved` are the ids that get no stub, since a stale anchor seems to be theirs."""

    additions: list[Addition]
    moved: list[str]


def plan_seeds(spec: Spec, docs: Docs, ids: Collection[str] | None = None) -> Seeds:
    targets = targets_in(spec)
    anchored = {target.id for item in docs.items if (target := targets.find(item.id))}
    guesses = targets.guesses((item.id for item in docs.items if not targets.find(item.id)), anchored)
    moved = {one.id for one in guesses.values()}
    wanted: dict[tuple[str, str], list[Target]] = {}
    for target, resource in _resources(spec, [one for one in targets.all if one.kind != "field"]):
        is_asked = ids is None or any(one in ids for one in (target.id, *target.aliases))
        if is_asked and target.id not in anchored and target.id not in moved:
            wanted.setdefault((_LAYERS[target.kind], _file_name(resource)), []).append(target)
    # Some file systems ignore case.
    pages, additions = {page.path.lower(): page for page in docs.pages}, []
    for (layer, name), own in sorted(wanted.items()):
        path = f"layers/{layer}/{name}.md"
        page = pages.get(path)
        stubs = [
            f"## {heading}\n\n{anchor_for(target.id)}\n\n> {SCANNED} {summary_of(target, targets)}"
            for target, heading in _headings(own, page)
        ]
        title = f"# {layer.capitalize()}: {escape(name)}"
        additions.append(_addition(page, path, title, stubs, [one.id for one in own]))
    return Seeds(additions, sorted(moved))


def _addition(page: Page | None, path: str, title: str, stubs: list[str], ids: list[str]) -> Addition:
    before = page.text.slice(0, len(page.text.data)) if page else ""
    added = "\n\n".join(stubs if before.strip() else [title, _GUIDE, *stubs]) + "\n"
    if page is None:
        return Addition(path, added, ids, is_new=True)
    newline = page.text.newline
    breaks = 2 if not before.strip() or before.endswith(newline * 2) else before.endswith(newline)
    text = before + newline * (2 - breaks) + added.replace("\n", newline)
    is_read = [one.id for one in read_page(page.path, Text.of(text)).items[-len(ids) :]] == ids
    is_sound = is_read and len(read_page(page.path, Text.of(text)).headings) >= len(page.headings) + len(ids)
    return Addition(page.path, text if is_sound else None, ids, is_new=False)


def _headings(targets: list[Target], page: Page | None) -> Iterator[tuple[Target, str]]:
    """A hole's `doc` finds its section by the heading's letters, so no two may have the same."""
    taken = set(map(letters_of, page.headings if page else ()))
    for target in targets:
        plain = (
            target.title
            if re.fullmatch(r"[^\W_](?:[\w./{} :-]*[^\W_]|[\w./{} :-]*[/}])?", target.title)
            else None
        )
        heading = first = plain if plain and "__" not in plain and "/_" not in plain else code(target.title)
        number = 1
        while letters_of(heading) in taken:
            heading = f"{first} ({(number := number + 1)})"
        taken.add(letters_of(heading))
        yield target, heading


def _resources(spec: Spec, targets: list[Target]) -> Iterator[tuple[Target, str]]:
    segments = {
        one.id: [one.service or ""] * (len(spec.services) > 1)
        + (
            [word for word in one.path.split("/") if word and not _ROUTINE_SEGMENT.fullmatch(word)]
            or ["root"]
        )
        for one in spec.endpoints
    }
    depth = 2 if len(spec.services) > 1 else 1
    sizes = Counter(tuple(words[:depth]) for words in segments.values())
    for target in targets:
        if words := segments.get(target.id):
            yield target, "-".join(words[: depth + (sizes[tuple(words[:depth])] > _MOST_ON_A_PAGE)])
        else:
            component = target.node.component if target.kind == "entity" else ""
            yield (
                target,
                component if component and component != _NO_COMPONENT else _topic(file_of(target.id)),
            )


def _topic(file: str | None) -> str:
    """Return the last part of a path that says what it is about, and not what kind of code it is."""
    parts = posixpath.splitext(file or "")[0].split("/")
    telling = (one for one in reversed(parts) if one and not _ROUTINE_WORD.fullmatch(one))
    return _ROLE_SUFFIX.sub("", next(telling, parts[-1]))


def _file_name(resource: str) -> str:
    name = re.sub(r"[\W_]+", "-", re.sub(r"(?<=[a-z])(?=[A-Z])", "-", resource)).lower()
    name = name[:_LONGEST_NAME].strip("-") or "other"
    # Windows keeps these names for devices.
    return f"{name}-docs" if re.fullmatch(r"con|prn|aux|nul|(?:com|lpt)\d", name) else name
