"""Whatever a Spec says, each generated file parses and none of the Spec's text is code in it."""

import ast
import json
import re
import sqlite3
import tomllib
from contextlib import closing, suppress

import pytest
import tree_sitter_language_pack
import yaml

from tests.hostile_specs import PLANTED, HostileSpec
from tests.kit_support import design
from unwind_analysis.text import Text
from unwind_play.conventions.programs import NoConventionError, program_for
from unwind_play.holes import find_holes
from unwind_play.kits.loading import load_kit
from unwind_play.kits.rendering import render
from unwind_play.kits.sources import shipped_names

SEEDS = range(2)
# What JavaScript, Python or an editor takes for the end of a line, or cannot hold.
UNSEEN = re.compile("[\0\r\f\x1b\x85\u2028\u2029\u202e\ufeff]")


def check_python(text):
    compile(text.encode(), "generated.py", "exec")
    for node in ast.walk(ast.parse(text.encode())):
        words = (one for _, one in ast.iter_fields(node) if isinstance(one, str))
        assert isinstance(node, ast.Constant) or PLANTED not in "".join(words)


def check_typescript(text):
    root = tree_sitter_language_pack.get_parser("typescript").parse(text.encode()).root_node
    assert not root.has_error
    for found in re.finditer(rf"{PLANTED}\(".encode(), text.encode()):
        node = root.descendant_for_byte_range(*found.span())
        assert node.type in ("string_fragment", "comment", "regex_pattern")


def check_sql(text, built):
    with closing(sqlite3.connect(":memory:")) as database:
        for statement in text.split("--> statement-breakpoint"):
            database.execute(statement)
        tables = database.execute(
            "SELECT 1 FROM sqlite_master WHERE type = 'table' AND name != 'sqlite_sequence'"
        )
        assert len(tables.fetchall()) == len(built.tables)


def filled(kit, built, path, written):
    text, gaps = Text.of(written), {one.id: one for one in built.gaps}
    for hole in reversed(find_holes(path, text).holes):
        with suppress(NoConventionError):
            code = kit.stack.code_for(program_for(gaps[hole.id], built), gaps[hole.id], kit, built)
            lines = "".join(f"{text.indent_at(hole.marker.start)}{one}\n" for one in code.lines)
            text = text.replace(hole.body.start, hole.body.end, lines)
    return text.data.decode()


def check_file(kit, built, path, text):
    suffix = path.rpartition(".")[2]
    if suffix in ("py", "ts"):
        for version in {text, filled(kit, built, path, text)}:
            assert not UNSEEN.search(version)
            (check_python if suffix == "py" else check_typescript)(version)
    elif suffix == "sql":
        check_sql(text, built)
    elif path == "openapi.yaml":
        assert yaml.load(text, yaml.CSafeLoader)["paths"]
    else:
        {"json": json.loads, "toml": tomllib.loads, "yaml": yaml.safe_load, "yml": yaml.safe_load}.get(
            suffix, str
        )(text)
        assert PLANTED not in text or suffix == "md" or path.endswith(("snapshot.json", "plan.json"))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", shipped_names())
def test_the_specs_text_stays_text(name, seed):
    kit = load_kit(name)
    built = design(json.dumps(HostileSpec(seed).data()), kit.reserved)
    for path, text in render(kit, built).items():
        assert re.fullmatch(r"[\w./-]+", path, re.ASCII)
        check_file(kit, built, path, text)
