"""Small kits and designs for tests."""

from tests.support import write_files
from unwind_analysis.saved.reading import read_saved
from unwind_analysis.text import Text
from unwind_play.design.building import design_of
from unwind_play.kits.loading import load_kit
from unwind_play.kits.rendering import render

SPEC = """
entities: [{table: "no'tes", fields: [{name: id, type: integer, primary: true}]}]
endpoints: [{method: GET, path: /notes, responses: {200: {type: string}}}]
"""
BASE = {
    "kit.yaml": "name: base\nversion: 1.4.0\n",
    "recipes/holes/recipe.yaml": "files: [{path: holes.py, template: holes.jinja}]",
    "recipes/holes/holes.jinja": """
        {% for gap in design.gaps %}
        {{ hole(gap, "#", "raise Exception('unwind-hole: open')") }}
        {% endfor %}
    """,
}


def write_kit(folder, files=None, manifest=""):
    """Write a kit that has a hole for each gap."""
    return str(write_files(folder, BASE | {"kit.yaml": BASE["kit.yaml"] + manifest} | (files or {})))


def write_child(folder, extends, files=None, manifest=""):
    head = f"name: {folder.name}\nversion: 0.1.0\nextends: {extends}\n"
    return str(write_files(folder, {"kit.yaml": head + manifest} | (files or {})))


def design(written=SPEC, reserved=()):
    return design_of(read_saved("spec.yaml", Text.of(written)).spec, None, reserved)


def rendered(reference, **options):
    return render(load_kit(reference, **options), design())


def recipe(template, path="out.txt", more=""):
    return {
        "recipes/own/recipe.yaml": f"files: [{{path: {path}, template: own.jinja}}]\n{more}",
        "recipes/own/own.jinja": template,
    }
