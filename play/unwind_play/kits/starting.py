"""Start a kit of one's own."""

import os
import re
from pathlib import Path

from unwind_analysis.workspace.writing import SCRATCH_PREFIX
from unwind_model.kit import KIT_NAME
from unwind_play.kits import trust
from unwind_play.kits.errors import KitError
from unwind_play.kits.fixtures import run_fixtures, update_fixture
from unwind_play.kits.loading import load_kit
from unwind_play.kits.quoting import quoted
from unwind_play.kits.sources import MANIFEST
from unwind_play.targets import folder

# While this file is there, a start that was cut short may be run again.
_UNFINISHED = ".unfinished"
_MANIFEST = """\
name: {name}
version: 0.1.0
extends: {extends}
spec: ">=1.0 <2"
blueprint: {name}

# What you add to `profile`, `conventions`, `typeMap` and `commands` is laid over the extended kit's.
# A file under recipes/ or templates/ replaces the file that has the same path there.
"""
_FILES = {
    "recipes/endpoint-list/recipe.yaml": """\
description: A page that lists the endpoints.
for: service
files:
  - path: docs/endpoints.md
    template: endpoints.md.jinja
""",
    "recipes/endpoint-list/endpoints.md.jinja": """\
# Endpoints

{% for route in design.routes %}
- `{{ route.method | comment }} {{ route.path | comment }}` answers {{ route.status }}.
{% endfor %}
""",
    "fixtures/notes/spec.yaml": """\
entities:
  - table: notes
    fields:
      - {name: id, type: integer, primary: true}
      - {name: text, type: string}
endpoints:
  - {method: GET, path: /notes}
  - {method: GET, path: "/notes/{id}"}
""",
}


def start_kit(place: Path, extends: str) -> None:
    """The folder's name is the kit's."""
    name = place.resolve().name
    if not re.fullmatch(KIT_NAME, name):
        raise KitError(f"{place}: a kit's name has lower-case letters, digits, dots, dashes and underscores")
    names = {one.name for one in place.glob("*") if not one.name.startswith(SCRATCH_PREFIX)}
    is_taken = bool(names - {".git"}) and _UNFINISHED not in names
    if os.path.lexists(place) and (is_taken or not os.path.isdir(place)):
        raise KitError(f"{place}: it exists, and is not an empty folder")
    base = load_kit(extends)
    base.require_trust("its recipes")
    if name in base.blueprints:
        raise KitError(f"{place}: {base.name} has a blueprint by that name, so choose another")
    if base.folder:
        parent = f"./{Path(os.path.relpath(base.folder, place.resolve())).as_posix()}".replace(
            "./../", "../", 1
        )
    else:
        parent = base.reference if base.sources[0].commit else f"{base.name}@^{base.version}"
    recipes = ["endpoint-list"] if base.blueprint else [*base.recipes_of(), "endpoint-list"]
    inherited = f"extends: {quoted(base.blueprint)}\n" if base.blueprint else ""
    files = {
        _UNFINISHED: "",
        MANIFEST: _MANIFEST.format(name=quoted(name), extends=quoted(parent)),
        f"blueprints/{name}.yaml": f"{inherited}recipes: {quoted(recipes)}\n",
        **_FILES,
    }
    try:
        for path, text in files.items():
            if folder.read(place, path) is None:
                folder.write(place, path, text.encode())
    except folder.TargetError as error:
        raise KitError(str(error)) from error
    kit = load_kit(str(place.resolve()))
    if kit.has_code:
        # All its code is that of the kit it extends, which is trusted.
        trust.grant(kit.digest, kit.reference)
    for outcome in run_fixtures(kit):
        if outcome.expected is not None:
            update_fixture(place, outcome)
    (place / _UNFINISHED).unlink()
