"""What an import gives, and how its settings join those of `parity.yaml`."""

from pathlib import Path
from typing import Any, NamedTuple

from unwind_analysis.drift.drafts import Drafts, UnpatchableError
from unwind_analysis.drift.tree import parse_tree
from unwind_analysis.text import apply_edits
from unwind_analysis.yaml_text import to_yaml
from unwind_model.scenarios import Scenario
from unwind_play.scenarios.files import SETTINGS_NAMES, ScenarioError, Suite, read_text


class Imported(NamedTuple):
    """`settings` have the keys of parity.yaml. `needs` says what each variable of the environment is for."""

    scenarios: list[Scenario]
    settings: dict[str, Any]
    needs: dict[str, str]
    notes: list[str]


class Joined(NamedTuple):
    """There is no `text` if nothing is to be added. `kept` names what the file has in another form."""

    file: Path
    text: str | None
    kept: list[str]


def with_settings(suite: Suite, wanted: dict[str, Any]) -> Joined:
    """Add what the file lacks, and keep its layout and all that it has. It raises ScenarioError."""
    files = [suite.folder / one for one in SETTINGS_NAMES]
    file = next((one for one in files if one.exists() or one.is_symlink()), None)
    if file is None or not wanted:
        return Joined(files[0], to_yaml(wanted) if wanted else None, [])
    tree = parse_tree(str(file), read_text(file, suite.folder))
    if tree.root.is_null:
        return Joined(file, f"{tree.source}\n{to_yaml(wanted)}".lstrip("\n"), [])
    drafts, kept = Drafts(), []
    draft, known = drafts.data(tree, tree.root), suite.settings.to_data()
    for key, part in wanted.items():
        if not draft.get(key):
            draft[key] = part
        elif key in ("identities", "values"):
            kept += [f"{key}.{name}" for name, one in part.items() if known[key].get(name, one) != one]
            draft[key].update({name: one for name, one in part.items() if name not in draft[key]})
        elif known[key] != part:
            kept.append(key)
    try:
        edits = drafts.edits()
    except UnpatchableError as error:
        raise ScenarioError(f"{file} is laid out so that nothing can be added to it") from error
    return Joined(file, apply_edits(tree.text, edits).data.decode(errors="replace") if edits else None, kept)
