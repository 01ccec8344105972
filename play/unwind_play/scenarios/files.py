"""Read a folder of scenarios."""

import difflib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import ValidationError

from unwind_analysis.drift.tree import Node, Tree, TreeError, data_of, parse_tree
from unwind_analysis.saved.finding import is_inside
from unwind_analysis.text import Span, Text
from unwind_analysis.workspace.reading import read_file
from unwind_model import scenarios
from unwind_model.scenarios import Scenario, Scrub, Settings, Step, Written
from unwind_play.scenarios.places import Place, place_of, selector_of

SCENARIO_FOLDER = "docs/unwind/scenarios"
SETTINGS_NAMES = ("parity.yaml", "parity.yml")
GOLDEN_FOLDER = "goldens"
SUFFIXES = (".yaml", ".yml")

_CAPTURE = re.compile(r"text|(header|cookie|field)\..+|location\.-[1-9]\d?")
_NAME = re.compile(r"[A-Za-z_][\w-]*")

Kind = TypeVar("Kind", bound=Written)


class ScenarioError(Exception):
    """The message names the file and the cause. A fault in a text also has its `span` and its `cause`."""

    def __init__(self, message: str, span: Span | None = None, cause: str = "") -> None:
        super().__init__(message)
        self.span, self.cause = span, cause or message


class Entry(NamedTuple):
    """A scenario, and where it is written. `path` is what messages call its file."""

    scenario: Scenario
    tree: Tree
    node: Node

    @property
    def path(self) -> str:
        return self.tree.path

    def span(self, *place: str | int) -> Span:
        return span_at(self.tree, self.node, place)

    def line(self, step: int | None = None) -> int:
        place = ("steps", step) if step is not None and self.scenario.steps else ("id",)
        return self.tree.text.line_of(self.span(*place).start) + 1

    @property
    def where(self) -> str:
        return f"{self.path}:{self.line()}"


@dataclass(frozen=True)
class Suite:
    folder: Path
    settings: Settings
    entries: list[Entry]


def read_suite(folder: Path) -> Suite:
    """It raises ScenarioError. A folder that is not there has no scenarios."""
    if folder.exists() and not folder.is_dir():
        raise ScenarioError(f"{folder} is not a folder")
    settings, entries = Settings(), dict[str, Entry]()
    for file in files_in(folder):
        text = read_text(file, folder)
        if is_settings(file, folder):
            settings = parse_settings(str(file), text)
            continue
        for entry in parse_scenarios(str(file), text):
            if (first := entries.setdefault(entry.scenario.id, entry)) is not entry:
                cause = f"the id {entry.scenario.id} is taken by {first.where}"
                raise _fault(entry.tree, entry.node, ("id",), cause)
    return Suite(folder, settings, list(entries.values()))


def files_in(folder: Path) -> Iterator[Path]:
    """The order is that of the paths, and is the one in which scenarios run."""
    found = [Path(parent, name) for parent, _, names in os.walk(folder) for name in names]
    return (one for one in sorted(found) if is_read(one.relative_to(folder)))


def is_read(path: Path) -> bool:
    """The path starts from the folder."""
    return path.name.lower().endswith(SUFFIXES) and not any(one.startswith(".") for one in path.parts)


def is_settings(file: Path, folder: Path) -> bool:
    return file.parent == folder and file.name.lower() in SETTINGS_NAMES


def read_text(file: Path, folder: Path) -> Text:
    if not is_inside(file, folder) or not file.is_file():
        raise ScenarioError(f"{file} is not a regular file inside {folder}")
    text, problem = read_file(file, file.name.lower())
    if text is None:
        raise ScenarioError(f"{file} {problem}")
    return text


def parse_scenarios(path: str, text: Text) -> list[Entry]:
    """A file has one scenario or a list of them. It raises ScenarioError."""
    entries = []
    for one in scenarios_in(path, text):
        if isinstance(one, ScenarioError):
            raise one
        entries.append(one)
    return entries


def scenarios_in(path: str, text: Text) -> Iterator[Entry | ScenarioError]:
    """Go on past a scenario that has a fault. It raises ScenarioError for a text that is not YAML."""
    tree = _tree(path, text)
    for node in [] if tree.root.is_null else tree.root.items if tree.root.is_list else [tree.root]:
        try:
            scenario = _validated(Scenario, tree, node)
            _check_places(tree, node, (), scenario.scrub, scenario.steps)
            yield Entry(scenario, tree, node)
        except ScenarioError as error:
            yield error


def parse_settings(path: str, text: Text) -> Settings:
    tree = _tree(path, text)
    settings = Settings() if tree.root.is_null else _validated(Settings, tree, tree.root)
    _check_places(tree, tree.root, (), settings.scrub, [])
    for name, identity in settings.identities.items():
        _check_places(tree, tree.root, ("identities", name), Scrub(), identity.steps)
    return settings


def parse_file(kind: type[Kind], path: str, text: Text) -> Kind:
    tree = _tree(path, text)
    return _validated(kind, tree, tree.root)


def span_at(tree: Tree, node: Node, place: Place, *, of_key: bool = False) -> Span:
    """Return the first line of a value or of its key, or else of the nearest one around it."""
    mark = node
    for step in place:
        if isinstance(step, int) and step < len(node.items):
            node = mark = node.items[step]
        elif str(step) in node.pairs():
            key, node = node.pairs()[str(step)]
            mark = key if of_key or node.text is None else node
    start = tree.offset(mark.start)
    return Span(tree.path, start, min(tree.offset(mark.end), tree.text.line_end(tree.text.line_of(start))))


def _tree(path: str, text: Text) -> Tree:
    try:
        return parse_tree(path, text)
    except TreeError as error:
        span = Span(path, error.offset, error.offset)
        raise ScenarioError(f"{path}:{text.line_of(error.offset) + 1}: {error}", span, str(error)) from error


def _validated(kind: type[Kind], tree: Tree, node: Node) -> Kind:
    _keep_signs(node)
    try:
        return kind.model_validate(data_of(node))
    except ValidationError as error:
        # A misspelt key also leaves the right one missing.
        fault = min(error.errors(), key=lambda one: one["type"] != "extra_forbidden")
        if fault["loc"] == ("formatVersion",):
            cause = f"it has the format {fault['input']}, and this version of Unwind reads 1"
            raise _fault(tree, node, fault["loc"], cause) from error
        place = _written_part(node, fault["loc"])
        name = "".join(f"[{one}]" if isinstance(one, int) else f".{one}" for one in place)[1:] or "it"
        cause = f"{name} {_wording(fault['type'], fault['msg'], fault['loc'])}"
        raise _fault(tree, node, place, cause, of_key=fault["type"] == "extra_forbidden") from error


def _keep_signs(node: Node, around: tuple[str, ...] = ()) -> None:
    """YAML reads `+1` as 1, but in a table's `count` the sign means a change."""
    is_count = around[-1:] == ("count",) and around[-4:-2] == ("then", "db")
    if is_count and (node.text or "").startswith(("+", "-")):
        node.is_string = True
    for item in node.items:
        _keep_signs(item, around)
    for key, (_, value) in node.pairs().items():
        _keep_signs(value, (*around, key))


def _written_part(node: Node, location: Place) -> Place:
    """Pydantic's locations also name the members of unions."""
    place = []
    for step in location:
        is_item = isinstance(step, int) and step < len(node.items)
        if inner := node.items[int(step)] if is_item else node.get(str(step)):
            node = inner
            place.append(step)
    return tuple(place)


def _wording(kind: str, message: str, location: Place) -> str:
    if kind == "missing":
        return f"has no {location[-1]}"
    if kind == "extra_forbidden":
        return f"is no known key{suggestion(str(location[-1]))}"
    if "status" in location and "json" not in location:
        return "should be a status such as 200 or 4XX"
    plain = re.sub(r"^(Input|String|Value error,) ", "", message)
    return re.sub(r"a valid dictionary.*", "a mapping", plain).replace("a valid ", "a ").split(", unable")[0]


def suggestion(key: str) -> str:
    kinds = (one for one in vars(scenarios).values() if isinstance(one, type) and issubclass(one, Written))
    known = {field.alias or name for one in kinds for name, field in one.model_fields.items()} - {key}
    return "".join(f"; did you mean {one}?" for one in difflib.get_close_matches(key, sorted(known), 1, 0.75))


def _check_places(tree: Tree, node: Node, above: Place, scrub: Scrub, steps: list[Step]) -> None:
    place = above
    try:
        for kind, selectors in scrub:
            for position, one in enumerate(selectors):
                place = (*above, "scrub", kind, position)
                selector_of(one)
        for position, step in enumerate(steps):
            _check_places(tree, node, (*above, "steps", position), step.scrub, [])
            for name, source in step.capture.items():
                place = (*above, "steps", position, "capture", name)
                if not _NAME.fullmatch(name):
                    raise ValueError(f"{name!r} cannot name a value: use letters, digits and underscores")
                if not _CAPTURE.fullmatch(source):
                    place_of(source)
    except ValueError as error:
        raise _fault(tree, node, place, str(error)) from error


def _fault(
    tree: Tree, node: Node, place: tuple[Any, ...], cause: str, *, of_key: bool = False
) -> ScenarioError:
    span = span_at(tree, node, place, of_key=of_key)
    return ScenarioError(f"{tree.path}:{tree.text.line_of(span.start) + 1}: {cause}", span, cause)
