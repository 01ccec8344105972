"""The kit fastapi-sqlalchemy matches its fixture, and a kit that extends it can change it."""

import pytest

from tests.kit_support import design, write_child
from tests.rebuilt_shop import run_in, unwind
from tests.support import write_files
from unwind_play.kits.errors import KitError
from unwind_play.kits.loading import load_kit
from unwind_play.kits.rendering import render

KIT = "fastapi-sqlalchemy"
SPEC = """
entities: [{table: prices, fields: [{name: amount, type: decimal}]}]
endpoints: [{method: GET, path: /prices, auth: required}]
"""
CHANGES = """
conventions:
  lineLength: 120
  errors: {validationStatus: 400}
  imports: {MONEY: from sqlalchemy.dialects.postgresql import MONEY}
typeMap:
  decimal: {python: str, column: MONEY()}
"""

pytestmark = pytest.mark.usefixtures("own_home")


def test_its_recipes_match_their_fixture():
    assert "none failed" in unwind("play", "kit", "test", KIT)


@pytest.mark.parametrize("spec", [SPEC, "{}"])
def test_an_extending_kit_changes_types_and_conventions(tmp_path, root, spec):
    files = render(load_kit(write_child(tmp_path / "acme", KIT, manifest=CHANGES)), design(spec))
    assert "INVALID = 400" in files["app/errors.py"]
    if spec == SPEC:
        assert "amount: Mapped[str] = mapped_column(MONEY())" in files["app/models/prices.py"]
        assert '"amount", MONEY()' in files["migrations/versions/0001_initial.py"]
    write_files(root, files)
    run_in(root, ["ruff", "format", "--diff"], "")
    run_in(root, ["ruff", "check"], "")


@pytest.mark.parametrize("key, value", [("lineLength", "wide"), ("lineLength", 60), ("imports", "{a: b}")])
def test_a_convention_that_cannot_be_used_is_named(tmp_path, key, value):
    kit = load_kit(write_child(tmp_path / "acme", KIT, manifest=f"conventions: {{{key}: {value}}}"))
    with pytest.raises(KitError, match=f"acme: conventions.{key} must"):
        render(kit, design(SPEC))
