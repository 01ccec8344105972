"""What recipes can and cannot do, and the commands that test them."""

import ast
import json
import re
import sys

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from openapi_spec_validator import validate

from tests.kit_support import SPEC, design, recipe, rendered, write_kit
from tests.support import invoke, write_files
from unwind_analysis.limits import PYTHON_RECURSION
from unwind_model.kit import ErrorConventions
from unwind_play.kits import quoting, sandbox
from unwind_play.kits.api_document import api_document
from unwind_play.kits.loading import KitError, load_kit
from unwind_play.kits.rendering import render
from unwind_play.kits.sources import shipped_names

pytestmark = pytest.mark.usefixtures("own_home")

PIECES = ["*/", '"""', "'''", "\\", "\n", "\u2028", "\0", "\x85", "😀", "coding: utf-7", "-->", " ", "a", '"']


def kit_command(*arguments):
    result = invoke("play", "kit", *arguments)
    return result.exit_code, result.output


def fault(root, files):
    with pytest.raises(KitError) as caught:
        rendered(write_kit(root, files))
    return str(caught.value)


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_stays_text_in_a_string_a_comment_and_a_marker(text):
    literal, line, marker = quoting.quoted(text), quoting.comment(text), quoting.ids([text], "#")
    assert json.loads(literal) == ast.literal_eval(literal) == yaml.safe_load(literal) == text
    assert len(ast.parse(f"{marker}\n# {line}\n\"\"\"{line}\"\"\"\n''' {line} '''".encode()).body) == 2
    assert "*/" not in line and "-->" not in line and "coding:" not in line + marker
    spelled = marker.removeprefix("# @unwind-id ")
    assert (json.loads(spelled) if spelled.startswith('"') else spelled) == text


@pytest.mark.parametrize(
    "expression",
    [
        "text",
        "'a' ~ text",
        "'a' + text",
        "text | upper",
        "text[1:]",
        "text[0]",
        "text.split('o')[1]",
        "text | list | first",
        "'%s' % text",
        "'{}'.format(text)",
        "'{0.stored}'.format(design.tables[0])",
        "'a' | replace('a', text)",
        "[text] | join",
        "''.join([text])",
        "[text] | map('lower') | first",
        "design.tables | join(attribute='stored')",
        "design.tables | string",
        "design.tables[0].entity.table",
        "design.routes[0].endpoint.responses['200'].type",
    ],
)
def test_the_specs_text_cannot_be_printed_whatever_is_made_of_it(root, expression):
    template = "{% set text = design.tables[0].stored %}\n{{ (EXPRESSION) FILTER }}".replace(
        "EXPRESSION", expression
    )
    assert "own.jinja:2: it prints text from the Spec" in fault(root, recipe(template.replace("FILTER", "")))
    assert rendered(write_kit(root, recipe(template.replace("FILTER", "| quoted"))))["out.txt"][0] == '"'


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("{{ design.__class__ }}", "unsafe"),
        ("{{ hole.__globals__ }}", "unsafe"),
        ("{{ design.spec.parse_file('kit.yaml') }}", "unsafe"),
        ("{{ conventions.update(a=1) }}", "unsafe"),
        ("{% include '../../../private' %}", "the kit has no template"),
        ("{{ [1, 2] | random }}", "No filter named 'random'"),
        ("{{ nothing }}", "'nothing' is undefined"),
        ("{{ design.name }}", "without a casing"),
        ("{{ none }}", "no text or number"),
        ("{% if %}", "own.jinja:1: Expected an expression"),
        ("{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}", "steps"),
        ("{% macro a(n) %}{{ a(n - 1) ~ a(n - 1) if n }}{% endmacro %}{{ a(60) }}", "steps"),
        ("{% macro a() %}{{ a() }}{% endmacro %}{{ a() }}", "too deeply"),
        ("{% include 'own.jinja' %}", "too deeply"),
        ("{% for a in range(999) %}{{ 'a' * 99999 }}{% endfor %}", "writes more than"),
        ("{{ 'a' * 10 ** 12 }}", "too large"),
        ("{{ 9 ** (9 ** 9) }}", "too large"),
        ("{{ 'a' | center(10 ** 12) }}", "too large"),
        ("{{ ('a' * 10 ** 6) | replace('a', 'b' * 10 ** 6) }}", "too large"),
        ("{{ '%999999999999s' % 'a' }}", "too wide"),
    ],
)
def test_a_template_reaches_nothing_else_and_ends(root, template, message, monkeypatch):
    monkeypatch.setattr(sandbox, "_MOST_STEPS", 5000 if message == "steps" else 500_000)
    sys.setrecursionlimit(PYTHON_RECURSION)
    (root.parent / "private").write_text("private")
    assert message in fault(root, recipe(template))


@pytest.mark.parametrize(
    "path",
    [
        "../a",
        "/a",
        "a//b",
        "C:a",
        "'a\\b'",
        ".git/hooks/a",
        ".GIT./a",
        "docs/unwind/a",
        "HOLES.py",
        "holes.py/a",
    ],
)
def test_a_recipe_writes_only_paths_of_its_own_inside_the_target(root, path):
    assert "the recipe own of base writes" in fault(root, recipe("", path))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"recipes/holes/holes.jinja": ""}, "writes no hole for the handler"),
        (recipe("{% include 'holes/holes.jinja' %}", "a.py"), "writes 2 holes (holes.py, a.py)"),
        (recipe("# @unwind-hole id=a\n# @unwind-hole-end", "a.py"), "the design has no such gap"),
        (recipe("# @unwind-hole id=a", "a.py"), "a broken hole at a.py:1"),
        (recipe("{{ hole(design.gaps[0], '#', 'pass') }}"), "placeholder must hold"),
    ],
)
def test_each_gap_is_exactly_one_hole(root, files, message):
    assert message in fault(root, files)


def test_the_document_has_the_kits_errors_and_nothing_of_the_legacy_code():
    written = "endpoints: [{method: GET, path: '/a/{id}', auth: required, responses: {404: {type: string}}}]"
    errors = ErrorConventions.model_validate({"schema": {"type": "object"}, "validationStatus": 422})
    text = api_document(design(written), errors)
    validate(document := yaml.safe_load(text))
    responses = document["paths"]["/a/{id}"]["get"]["responses"]
    assert (list(responses), "x-unwind" in text) == (["200", "401", "404", "422", "default"], False)
    assert responses["404"]["content"]["application/json"]["schema"]["$ref"].endswith("/ErrorEnvelope")


def test_the_fixtures_show_a_change_as_a_diff_until_they_are_updated(root):
    write_kit(root, recipe("one\n") | {"fixtures/small/spec.yaml": SPEC})
    assert kit_command("test", root)[0] == 1
    assert (kit_command("test", root, "--update")[0], kit_command("test", root)[0]) == (0, 0)
    write_files(root, recipe("two\n"))
    code, output = kit_command("test", root)
    assert (code, "-one\n+two\n" in output) == (1, True)
    write_files(root, recipe("two\n", "moved.txt"))
    kit_command("test", root, "--update")
    assert [one.name for one in (root / "fixtures/small/expected/own").iterdir()] == ["moved.txt.golden"]


def test_a_recipe_that_is_not_pure_fails_even_an_update(root):
    code = "import uuid\ndef generate(context):\n    return {'a.txt': str(uuid.uuid4())}\n"
    write_kit(root, {"recipes/own/recipe.py": code, "fixtures/small/spec.yaml": SPEC})
    assert "(not trusted)" in kit_command("list", root)[1]
    assert "recipes/own/recipe.py" in kit_command("trust", root)[1]
    code, output = kit_command("test", root, "--update")
    assert (code, "small: own differs between two runs" in output) == (1, True)
    kit_command("trust", root, "--revoke")
    assert "(not trusted)" in kit_command("list", root)[1]


@pytest.mark.parametrize("name", shipped_names())
def test_a_new_kit_passes_its_fixture(name, tmp_path):
    assert name in kit_command("list")[1]
    assert kit_command("new", tmp_path / "acme", "--extends", name)[0] == 0
    code, output = kit_command("test", tmp_path / "acme")
    assert (code, "1 against expected files" in output) == (0, True)


@pytest.mark.parametrize("name", shipped_names())
def test_a_generated_service_agrees_with_its_document(name, root):
    kit = load_kit(name)
    write_files(root, render(kit, design(reserved=kit.reserved)))
    output = invoke("check", root).output
    assert set(re.findall(r"\[([a-z-]+)\]$", output, re.MULTILINE)) == {"unfilled-hole"}
