"""Small projects whose tests are mined."""

from tests.parity.services import run
from tests.support import express_app, write_files
from unwind_play.scenarios.files import SCENARIO_FOLDER, read_suite

ROUTES = [("post", "/login"), ("post", "/items"), ("get", "/items"), ("get", "/items/:id")]
NODE = {
    "package.json": '{"dependencies": {"express": "4"}}',
    "app.js": express_app(
        *(f'app.{verb}("{path}", (req, res) => res.json({{}}));' for verb, path in ROUTES),
        "app.listen(0); module.exports = app;",
    ),
}
PYTHON = {
    "requirements.txt": "flask\n",
    "app.py": """
        from flask import Flask
        app = Flask(__name__)
        @app.post("/login")
        def login(): return {}
        @app.route("/items", methods=["GET", "POST"])
        def items(): return {}
        @app.get("/items/<id>")
        def item(id): return {}
        def save_item(name): pass
    """,
}


def mined(root, files, *options):
    """Return the report's tests by their titles, each with its scenario's `steps`."""
    ran = run("scenarios", "mine", write_files(root, files), "--json", *options)
    assert ran.code == 0, ran.notes
    written = {one.scenario.id: one.scenario.to_data() for one in read_suite(root / SCENARIO_FOLDER).entries}
    return {one["title"]: one | written.get(one["scenario"], {}) for one in ran.data["tests"]}


def sent(test):
    return [one["when"]["http"] for one in test["steps"]]


def expected(test):
    return [one.get("then") for one in test["steps"]]
