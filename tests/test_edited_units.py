"""An edit lowers only the bodies that it changes, and the IR equals that of a fresh parse."""

import pytest

from unwind_analysis.boot.units import Units
from unwind_analysis.languages import parse_unit
from unwind_analysis.project import Project
from unwind_analysis.text import Text

SOURCE = """
class Pets:
    def get(self):
        return find("pet")

def sell():
    return find("buyer")

class Toys:
    def get(self):
        return find("toy")
"""
KEYS = [(0,), (0, 0), (1,), (2,), (2, 0), (3,), (3, 0)]


@pytest.mark.parametrize(
    ("old", "new", "kept"),
    [
        ('"buyer"', '"owner"', [(0,), (0, 0), (2,), (2, 0)]),
        ('"pet"', '"pet", more', [(1,), (2,), (2, 0)]),
        ('"toy")', '"toy"))', [(0,), (0, 0), (1,)]),
        ("def sell", "def buy(): ...\ndef sell", [(0,), (0, 0)]),
        ("class Pets", "# A comment\nclass Pets", KEYS[:5]),
    ],
)
def test_unchanged_bodies_are_kept_through_edits(tmp_path, old, new, kept):
    workspace = Project(tmp_path).workspace
    units = Units(workspace)

    def bodies_of(source):
        workspace.set_buffer("app.py", Text.of(source))
        units.forget(workspace.take_changes())
        return [units.get("app.py").body(key) for key in KEYS]

    before, edited = bodies_of(SOURCE), SOURCE.replace(old, new)
    bodies_of(SOURCE + "\n")
    after = bodies_of(edited)
    assert after == list(map(parse_unit("app.py", Text.of(edited)).body, KEYS))
    assert [key for key, one, other in zip(KEYS, before, after, strict=True) if one and one is other] == kept
