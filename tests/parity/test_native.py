"""What `unwind play generate` makes of scenarios. The kits' own tests run the result."""

import json
import runpy

import pytest

from tests.hostile_specs import PLANTED, HostileSpec
from tests.kit_support import SPEC, design, recipe, write_kit
from tests.parity.services import observe, run, serving, write_scenarios
from tests.parity.test_patterns import CASES, VALUES
from tests.support import write_files
from tests.test_kit_hostile import check_file
from unwind_play.kits.loading import load_kit
from unwind_play.kits.rendering import render_recipes
from unwind_play.kits.sources import SHIPPED, shipped_names
from unwind_play.parity.native import scenario_tests
from unwind_play.parity.scope import Scope
from unwind_play.scenarios.variables import escaped

LISTING = """
    {% for one in scenarios %}
    {{ [one.id, one.skipped, one.steps | map(attribute="expected") | list] | quoted }}
    {% endfor %}
"""
NOTES = "{id: notes, when: {http: {path: /notes}}, then: {status: 200}}"

pytestmark = pytest.mark.usefixtures("own_home")


@pytest.fixture
def generate(tmp_path, root):
    """It gives the run, and what a kit of one's own was told of each scenario."""
    write_files(root, {"docs/unwind/spec.yaml": SPEC})
    kit = write_kit(tmp_path / "kit", recipe(LISTING))

    def generated(*options):
        given = ["--spec", root / "docs/unwind/spec.yaml", "--kit", kit, "--target", tmp_path / "new"]
        ran = run("play", "generate", *given, *options)
        listed = "" if ran.code else (tmp_path / "new/out.txt").read_text()
        return ran, list(map(json.loads, listed.splitlines()))

    return generated


def test_a_template_gets_the_scenarios_beside_the_spec_with_their_goldens(root, generate):
    assert generate()[1] == []
    write_scenarios(root, a="{id: a, record: true, when: {http: {path: /notes}}}")
    assert generate()[1] == [["a", "not runnable: it has not been observed yet; run `unwind observe`", []]]
    observe(root, {"GET /notes": (200, [{"id": 5, "title": "Tea"}])})
    [(_, skipped, [[then]])] = generate()[1]
    assert (skipped, then["status"], then["json"]) == (
        None,
        [200],
        [{"id": "${any.integer}", "title": "Tea"}],
    )
    assert "none changed" in generate()[0].text


def test_a_named_folder_is_pinned_for_generate_and_for_parity(tmp_path, root, generate):
    write_scenarios(root, a=NOTES)
    generate()
    state = tmp_path / "new/docs/unwind/play.json"
    assert "scenarios" not in json.loads(state.read_text())
    write_files(tmp_path / "others", {"b.yaml": NOTES.replace("id: notes", "id: other")})
    generate("--scenarios", tmp_path / "others")
    assert json.loads(state.read_text())["scenarios"] == "../others"
    assert [one[0] for one in generate()[1]] == ["other"]
    with serving({"GET /notes": (200, [])}) as service:
        ran = run("play", "parity", "--target", tmp_path / "new", "--base-url", service.url, "--json")
    assert ran.verdicts == {"other": "passed"}
    (tmp_path / "others").rename(tmp_path / "moved")
    ran, _ = generate()
    assert (ran.code, "others is not a folder; give --scenarios" in ran.notes) == (2, True)


def test_a_broken_file_is_named_and_nothing_is_written(tmp_path, root, generate):
    write_scenarios(root, a="id: a\nwhen: {http: {paht: /notes}}")
    ran, _ = generate()
    assert (ran.code, "a.yaml:2: when.http.paht is no known key" in ran.notes) == (2, True)
    assert not (tmp_path / "new").exists()


def test_no_credential_is_written(root, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter0")
    settings = """
        values: {key: hunter1-and-long}
        identities:
          bot: {headers: {X-API-Key: "${key}", X-Tenant: acme}, bearer: "${env.TOKEN}"}
          admin: {bearer: admin}
          payer: {basic: {user: hunter2}}
          user:
            steps: [{when: {http: {method: POST, path: /login, form: {name: ann, password: hunter3}}}}]
    """
    scenario = """
        id: a
        steps:
          - {as: bot, when: {http: {path: "/keys/${key}"}}, then: {json: {said: "it is ${key}"}}}
          - {as: admin, when: {http: {path: "/a?token=hunter4&b=1"}}}
          - {as: payer, when: {http: {path: /a}}, then: {status: 401}}
          - {as: user, when: {http: {path: /a, bearer: wrong}}, then: {status: 401}}
          - when: {http: {method: POST, path: /a, json: {password: made-up}}}
          - when: {http: {path: /a, basic: {user: bob, password: made-up}}}
    """
    write_scenarios(root, parity=settings, a=scenario)
    (test,) = scenario_tests(root / "docs/unwind/scenarios", Scope(), load_kit("hono-drizzle-zod"))
    assert "hunter" not in repr(test)
    names = ["ADMIN_TOKEN", "BOT_X_API_KEY", "PAYER_PASSWORD", "USER_PASSWORD"]
    assert test.environment == (*(f"SCENARIO_{one}" for one in names), "TOKEN")
    assert all(repr(one) in repr(test) for one in ("acme", "wrong", "made-up", "ann"))


def write_hostile(folder):
    made = HostileSpec(0)

    def text():
        return escaped(made._text().replace("\ud800", ""))

    def scenario(number):
        data = {text(): [text(), 1e-07, {"__proto__": None, "größe": [[1, 2], [3, 4]], "$a": {}}]}
        http = {"method": "POST", "path": f"/{text()}", "json": data, "headers": {"a": text()}}
        then = {"json": data, "text": text(), "db": {text(): {"where": {text(): text()}}}}
        step = {"name": text(), "when": {"http": http}, "then": then, "capture": {"a": f"header.{PLANTED}("}}
        about = {"id": f"{text()}{number}", "description": text(), "covers": [text(), "\n"]}
        return about | {"given": {"db": {text(): [data]}}, "steps": [step]}

    skipped = [{"id": f"{one}{text()}", "when": {text(): 1}} for one in range(3)]
    write_files(folder, {"hostile.yaml": json.dumps([*map(scenario, range(8)), *skipped])})


@pytest.mark.parametrize("name", shipped_names())
def test_a_scenarios_text_stays_text(root, name):
    kit = load_kit(name)
    write_hostile(root)
    scenarios, built = scenario_tests(root, Scope(), kit), design(reserved=kit.reserved)
    assert [bool(one.skipped) for one in scenarios] == [False] * 8 + [True] * 3
    files = render_recipes(kit, built, None, scenarios)["scenarios"]
    assert PLANTED in "".join(files.values())
    for path, text in files.items():
        check_file(kit, built, path, text)


def test_the_python_matcher_takes_what_unwinds_does():
    """Vitest runs the same cases in `native_shop`."""
    template = SHIPPED / "fastapi-sqlalchemy/recipes/scenarios/patterns.py.jinja"
    fits = runpy.run_path(str(template))["Matcher"](VALUES).fits
    for pattern, fitting, others in CASES:
        found = [fits(pattern, one) for one in (*fitting, *others)]
        assert (pattern, found) == (pattern, [True] * len(fitting) + [False] * len(others))
