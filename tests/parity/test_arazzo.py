import json

import pytest
import yaml

from tests.parity.services import observe, run, write_scenarios
from tests.support import express_app, write_files
from unwind_play.scenarios.arazzo.criteria import Expectations
from unwind_play.scenarios.arazzo.document import Criterion, UntranslatableError
from unwind_play.scenarios.files import SCENARIO_FOLDER, read_suite

SPEC = """
    endpoints:
      - {id: "endpoint:a.js:POST /v1/login"}
      - {id: "endpoint:a.js:POST /v1/notes"}
      - {id: "endpoint:a.js:GET /v1/notes/{id}"}
"""
OPENAPI = """
    openapi: 3.1.0
    servers: [{url: "https://notes.test/v1"}]
    paths:
      /login: {post: {operationId: login, requestBody: {content: {application/x-www-form-urlencoded: {}}}}}
      /notes: {post: {operationId: addNote}}
      /notes/{id}: {get: {}}
"""
WORKFLOWS = """
    arazzo: 1.0.1
    info: {title: t, version: v}
    sourceDescriptions: [{name: api, url: ./api.yaml}]
    components:
      inputs: {account: {properties: {user: {default: ann}, password: {type: string}}}}
      parameters: {tenant: {name: X-Tenant, in: header, value: one}}
    workflows:
      - workflowId: signIn
        inputs: {$ref: "#/components/inputs/account"}
        steps:
          - stepId: login
            operationId: login
            requestBody: {payload: "user={$inputs.user}&password={$inputs.password}"}
            outputs: {session: $response.body}
        outputs: {token: $steps.login.outputs.session#/token}
      - workflowId: write
        parameters: [{reference: $components.parameters.tenant, value: two}]
        steps:
          - stepId: in
            workflowId: signIn
            parameters: [{name: user, value: bob}]
            outputs: {t: $outputs.token}
          - stepId: add
            operationId: $sourceDescriptions.api.addNote
            parameters: [{name: Authorization, in: header, value: "Bearer {$steps.in.outputs.t}"}]
            requestBody:
              payload: '{"text": "${HOME}", "n": 1, "by": {$steps.in.outputs.t}}'
              replacements: [{target: /n, value: 2}]
            onFailure: [{name: again, type: retry}]
            outputs: {id: $response.body#/id}
          - stepId: read
            operationPath: "{$sourceDescriptions.api.url}#/paths/~1notes~1%7Bid%7D/get"
            parameters: [{name: id, in: path, value: $steps.add.outputs.id}]
            successCriteria:
              - condition: $statusCode == 200 && $response.body#/id == $steps.add.outputs.id
      - workflowId: loop
        dependsOn: [loop]
        steps:
          - {stepId: a, operationId: addNote, onSuccess: [{name: back, type: goto, stepId: a}]}
          - {stepId: b, operationId: gone}
"""
SETTINGS = """
    identities:
      ann:
        steps:
          - when: {http: {method: POST, path: /v1/login, form: {user: "${unique}"}}}
            capture: {t: $.token}
        bearer: ${t}
    mapping: {statuses: {400: 422}}
"""
SCENARIOS = """
    - id: write
      priority: SHOULD
      given: {auth: ann}
      scrub: {ignore: etag}
      steps:
        - {when: {http: {method: POST, path: /v1/notes, json: {text: "${$}{a}"}}}, capture: {id: $.id}}
        - when: {http: {path: "/v1/notes/${id}?full=1"}}
          then: {status: 2XX, json: {id: "${id}", by: "o'neil", at: "${any.time}"}}
    - {id: rows, when: {http: {path: /v1/notes/1}}, then: {db: {notes: {count: +0}}}}
    - {id: clicks, when: {browser: {click: Save}}}
    - {id: elsewhere, when: {http: {path: /nowhere}}}
"""


@pytest.fixture
def project(root):
    files = {"docs/unwind/spec.yaml": SPEC, "app.js": express_app(), "api.yaml": OPENAPI}
    return write_files(root, files | {"arazzo.yaml": WORKFLOWS})


def scenarios_in(folder):
    return {one.scenario.id: one.scenario for one in read_suite(folder).entries}


def exported(project):
    write_scenarios(project, parity=SETTINGS, all=SCENARIOS)
    ran = run("scenarios", "export", project)
    file = project / "docs/unwind/arazzo.yaml"
    return ran, file, yaml.safe_load(file.read_text())


def test_workflows_run_with_those_that_they_call(project, monkeypatch):
    ran = run("scenarios", "import", project / "arazzo.yaml", project)
    assert "write: left out retries" in ran.notes and "PASSWORD" in ran.text
    monkeypatch.setenv("PASSWORD", "secret")
    seen = []

    def answer(asked):
        seen.append(asked)
        return 200, {"token": "t1", "id": 5}

    verdicts = observe(project, answer, "--json", "--only", "write", "--only", "loop").verdicts
    assert verdicts == {"scenario:arazzo:loop": "not-runnable", "scenario:arazzo:write": "passed"}
    login, add, read = seen
    assert (login.path, login.data) == ("/v1/login", b"user=bob&password=secret")
    assert add.json == {"text": "${HOME}", "n": 2, "by": "t1"}
    assert (add.headers["authorization"], add.headers["x-tenant"], read.path) == (
        "Bearer t1",
        "two",
        "/v1/notes/5",
    )
    made = scenarios_in(project / SCENARIO_FOLDER)
    assert made["scenario:arazzo:write"].covers[-1] == "endpoint:a.js:GET /v1/notes/{id}"
    kept = made["scenario:arazzo:loop"].given.model_extra["arazzo"]
    assert kept["workflow"] == yaml.safe_load(WORKFLOWS)["workflows"][2]
    assert [one.partition(":")[0] for one in kept["obstacles"]] == ["dependsOn", "step a", "step b"]
    assert all(one in ran.text for one in kept["obstacles"])


def test_a_round_trip_loses_nothing(project):
    ran, file, document = exported(project)
    assert document["workflows"][0]["workflowId"] == "write"
    assert all(
        one in ran.text for one in ("the database, in 1 workflow", "all of clicks", "all of elsewhere")
    )
    file.write_text(json.dumps(document, sort_keys=True))
    run("scenarios", "import", file, project, "--scenarios", project / "copy")
    assert scenarios_in(project / "copy") == scenarios_in(project / SCENARIO_FOLDER)
    assert read_suite(project / "copy").settings == read_suite(project / SCENARIO_FOLDER).settings


def test_an_edited_workflow_wins_over_what_it_carries(project):
    _, file, document = exported(project)
    document["workflows"][0]["steps"][1]["requestBody"]["payload"]["n"] = 3
    file.write_text(json.dumps(document))
    ran = run("scenarios", "import", file, project, "--scenarios", project / "copy")
    assert "write: it was edited" in ran.notes
    scenario = scenarios_in(project / "copy")["write"]
    login, add, read = scenario.steps
    assert (scenario.priority, scenario.scrub.ignore, login.request.form) == (
        "SHOULD",
        ["etag"],
        {"user": "${unique}"},
    )
    assert (add.request.body, add.request.bearer) == ({"text": "${$}{a}", "n": 3}, "${ann_t}")
    assert (read.request.path, read.request.query) == ("/v1/notes/${id}", {"full": "1"})
    assert read.then.to_data() == {"status": ["2XX"], "json": {"id": "${id}", "by": "o'neil"}}


def test_an_export_replaces_nothing_unasked(project):
    write_scenarios(project, parity=SETTINGS, all=SCENARIOS)
    api, output = project / "api.yaml", project / "arazzo.yaml"
    before = api.read_text(), output.read_text()
    assert "--force" in run("scenarios", "export", project, "-o", output).notes
    assert run("scenarios", "export", project, "-o", api, "--openapi", api, "--force").code == 2
    assert run("scenarios", "export", project, "-o", project / SCENARIO_FOLDER / "a.yaml").code == 2
    assert (api.read_text(), output.read_text()) == before
    run("scenarios", "export", project, "-o", output, "--openapi", api, "--force")
    step = yaml.safe_load(output.read_text())["workflows"][0]["steps"][2]
    assert step["operationPath"] == "{$sourceDescriptions.api.url}#/paths/~1notes~1%7Bid%7D/get"
    assert api.read_text() == before[0]


@pytest.mark.parametrize(
    ("condition", "kind", "then"),
    [
        ("$statusCode == 200 || $statusCode == 201", {}, {"status": [200, 201]}),
        ("($statusCode >= 400) && !($statusCode >= 500)", {}, {"status": "4XX"}),
        ("^20[01]$", {"type": "regex", "context": "$statusCode"}, {"status": [200, 201]}),
        ("$response.body.a.b == 'x && y'", {}, {"json": {"a": {"b": "x && y"}}}),
        ("$response.header.ETag != null", {}, {"headers": {"ETag": "${any}"}}),
        ("$[?(@.ok == true)]", {"type": "jsonpath", "context": "$response.body"}, {"json": {"ok": True}}),
        ("$statusCode == 200 && $response.body#/a == 1 || $statusCode == 204", {}, None),
        ("$response.body#/n > 1", {}, None),
        ("$response.body#/0 == 1", {}, None),
        ("/a", {"type": "xpath", "context": "$response.body"}, None),
        ("((", {}, None),
    ],
)
def test_a_criterion_is_a_pattern_or_an_obstacle(condition, kind, then):
    expectations = Expectations(str)
    try:
        expectations.add(Criterion(condition=condition, **kind))
    except UntranslatableError:
        assert then is None
    else:
        assert expectations.then == then


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("arazzo: 1.0.1", "arazzo: 2.0.0", "is Arazzo 2.0.0"),
        ("arazzo: 1.0.1", "openapi: 3.1.0", "is neither a HAR file"),
        ("stepId: login", "id: login", "arazzo.yaml:11: workflows[0].steps[0] has no stepId"),
        ("workflowId: loop", "workflowId: write", "has two workflows write"),
        ("info:", "x-unwind: {settings: {colour: red}}\n    info:", "colour is no known key"),
    ],
)
def test_a_faulty_document_is_refused(project, old, new, cause):
    write_files(project, {"arazzo.yaml": WORKFLOWS.replace(old, new)})
    ran = run("scenarios", "import", project / "arazzo.yaml", project)
    assert ran.code == 2 and cause in ran.notes
    assert not (project / SCENARIO_FOLDER).exists()
