import base64
import itertools
import json
from urllib.parse import parse_qsl, quote

import pytest

from tests.parity.services import observe, run, write_scenarios
from tests.support import express_app, write_files
from unwind_play.kits.loading import load_kit
from unwind_play.parity.native import scenario_tests
from unwind_play.parity.scope import Scope
from unwind_play.scenarios.files import SCENARIO_FOLDER, read_suite
from unwind_play.scenarios.har.cleaning import Cleaner

ROUTES = ("post /signup", "post /login", "get /form", "post /notes", "get /notes/:id", "get /users/:email")
APP = express_app(*('app.{}("{}", (req, res) => res.json({{}}));'.format(*one.split()) for one in ROUTES))
EMAIL, PASSWORD, TOKEN = "jane.doe@corp.test", "correct-horse-9", "tok9f8e7d6c5b4a39281706"
HTML = {"content-type": "text/html"}


def entry(request, status=200, answer=None, *, sent=None, headers=None, given=None, host="localhost:3000"):
    method, path = request.split()
    kind = "application/x-www-form-urlencoded" if isinstance(sent, str) else "application/json"
    body = {"postData": {"mimeType": kind, "text": sent if isinstance(sent, str) else json.dumps(sent)}}
    asked, answered = ([{"name": k, "value": v} for k, v in (one or {}).items()] for one in (headers, given))
    text = answer if isinstance(answer, str) else json.dumps(answer)
    return {
        "request": {"method": method, "url": f"http://{host}{path}", "headers": asked}
        | (body if sent else {}),
        "response": {"status": status, "headers": answered, "content": {"text": text}},
    }


def imported(root, *entries, options=()):
    write_files(root, {"app.js": APP, "a.har": json.dumps({"log": {"entries": entries}})})
    return run("scenarios", "import", root / "a.har", root, "--name", "web", *options)


def written(root):
    return "".join(one.read_text() for one in sorted((root / SCENARIO_FOLDER).rglob("*.yaml")))


def test_a_recording_replays_with_other_ids_and_none_of_its_personal_data(root):
    account, bearer = {"email": EMAIL, "password": PASSWORD}, {"Authorization": f"Bearer {TOKEN}"}
    ran = imported(
        root,
        entry("GET /app.js"),
        entry("GET /notes/1", host="tracker.test"),
        entry("POST /signup", 201, {"id": 7}, sent=account | {"name": "Jane Doe"}),
        entry("POST /login", 200, {"token": TOKEN}, sent=account),
        entry("POST /notes", 201, {"id": 7}, sent={"text": "Call Bob", "userId": 7, "n": 7}, headers=bearer),
        entry("GET /notes/7", headers=bearer | {"Cookie": "_ga=GA1.998877"}),
        entry(f"GET /users/{quote(EMAIL)}?phone=%2B447700900123", headers=bearer),
    )
    assert "1 to other hosts, 1 for static files" in ran.notes
    for secret in ("jane", "doe", "corp", PASSWORD, TOKEN, "bob", "998877", "7700900123", "localhost"):
        assert secret not in (written(root) + ran.text).lower()
    [scenario] = [one.scenario for one in read_suite(root / SCENARIO_FOLDER).entries]
    assert (scenario.source, scenario.covers[3]) == ("traffic", "endpoint:app.js:GET /notes/{id}")
    users = {}

    def answer(asked):
        if asked.path == "/signup":
            users[asked.json["email"]] = asked.json["password"]
            return 201, {"id": 40}
        if asked.path == "/login":
            return (
                (200, {"token": "fresh"})
                if users[asked.json["email"]] == asked.json["password"]
                else (401, {})
            )
        if asked.headers["authorization"] != "Bearer fresh":
            return 401, {}
        if asked.path == "/notes":
            return (201, {"id": 50}) if (asked.json["userId"], asked.json["n"]) == (40, 7) else (422, {})
        return (200 if asked.path in ("/notes/50", *(f"/users/{one}" for one in users)) else 404), {}

    for _ in range(2):
        assert observe(root, answer, "--json").verdicts == {scenario.id: "passed"}
    assert len(users) == 2


def test_a_form_gets_its_csrf_token_and_its_session_anew(root):
    cookie, numbers = {"Cookie": "session=abc123abc123"}, itertools.count(1)
    imported(
        root,
        entry(
            "GET /form",
            answer=f'<input name="csrf_token" value="{TOKEN}">',
            given=HTML | {"Set-Cookie": "session=abc123abc123; Path=/"},
        ),
        entry(
            "POST /notes", 302, sent=f"csrf_token={TOKEN}&n=1", headers=cookie, given={"Location": "/notes/7"}
        ),
        entry("GET /notes/7", headers=cookie),
    )
    assert TOKEN not in written(root) and "abc123" not in written(root)

    def answer(asked):
        if asked.path == "/form":
            return (
                200,
                b'<input name="csrf_token" value="new">',
                HTML | {"set-cookie": f"session={next(numbers)}"},
            )
        is_signed = asked.headers["cookie"] == "session=1"
        if is_signed and dict(parse_qsl(asked.data.decode())).get("csrf_token") == "new":
            return 302, {}, {"location": "/notes/50?made=1"}
        return (200 if is_signed and asked.path == "/notes/50" else 403), {}

    assert set(observe(root, answer, "--json").verdicts.values()) == {"passed"}
    assert "noteId: location.-1" in written(root)


def test_an_older_account_becomes_an_identity_beside_the_users_own(root):
    write_scenarios(root, parity="# mine\nidentities:\n  admin: {bearer: x}\n")
    entries = (
        entry("POST /login", 200, {"token": TOKEN}, sent={"email": EMAIL, "password": PASSWORD}),
        entry("GET /notes/1", headers={"Authorization": f"Bearer {TOKEN}"}),
        entry("GET /notes/2", headers={"X-Api-Key": "k-55667788"}),
    )
    ran = imported(root, *entries)
    assert "WEB_PASSWORD: password for POST /login" in ran.text
    suite = read_suite(root / SCENARIO_FOLDER)
    _, signed_in, keyed = suite.settings.identities.values()
    assert signed_in.steps[0].request.body == {"email": "${env.WEB_EMAIL}", "password": "${env.WEB_PASSWORD}"}
    assert (signed_in.bearer, keyed.headers) == ("${token}", {"x-api-key": "${env.WEB_X_API_KEY}"})
    assert written(root).startswith("# mine\nidentities:\n  admin: {bearer: x}\n")
    with open(suite.entries[0].path, "a") as file:
        file.write("# edited\n")
    before = written(root)
    assert "1 kept" in imported(root, *entries).text
    assert written(root) == before


def test_the_user_says_which_fields_are_sensitive(root):
    sent = {"title": "Two words", "ref": "K77", "template": "${env.HOME}"}
    imported(root, entry("POST /notes", sent=sent), options=("--keep", "title", "--scrub", "ref"))
    body = read_suite(root / SCENARIO_FOLDER).entries[0].scenario.steps[0].request.body
    assert (body["title"], body["template"]) == ("Two words", "${$}{env.HOME}")
    assert body["ref"] != "K77" and len(body["ref"]) == 3


@pytest.mark.parametrize(
    ("data", "secret"),
    [
        ({"x": json.dumps({"password": PASSWORD})}, PASSWORD),
        ({"x": quote(EMAIL)}, "jane"),
        ({"x": base64.b64encode(EMAIL.encode()).decode()}, base64.b64encode(EMAIL.encode()).decode()),
        ({"x": f"<a><password>{PASSWORD}</password></a>"}, PASSWORD),
        ({"query": f'mutation {{ login(password: "{PASSWORD}") {{ id }} }}'}, PASSWORD),
        ({"x": f"https://jane:{PASSWORD}@files.test/a"}, PASSWORD),
        ({EMAIL: True}, "jane"),
        ([{"op": "replace", "path": "/lastName", "value": "Doe"}], "Doe"),
        ({"x": 4242424242424242}, "42424242"),
        ({"x": "DE89370400440532013000"}, "0532013000"),
        ({"address": {"locality": "Leeds"}}, "Leeds"),
    ],
)
def test_a_sensitive_value_is_found_at_any_depth_of_encoding(data, secret):
    assert secret not in json.dumps(
        Cleaner(frozenset(), frozenset(), frozenset(), set()).clean(data, ("notes",))
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ('{"log": {"entries": [', "is not JSON at line 1"),
        ('{"log": {"entries": []}}', "has no request to an endpoint"),
        (json.dumps({"log": {"entries": [entry("GET /other")]}}), "1 that match no endpoint"),
    ],
)
def test_a_recording_that_gives_nothing_is_refused(root, text, cause):
    write_files(root, {"app.js": APP, "a.har": text})
    ran = run("scenarios", "import", root / "a.har", root)
    assert ran.code == 2 and "a.har" in ran.notes and cause in ran.notes
    assert not (root / SCENARIO_FOLDER).exists()


def test_generated_tests_skip_what_they_cannot_capture(root):
    step = "{when: {http: {path: /form}}, then: {status: 200}, capture: {t: field.csrf}}"
    write_scenarios(root, a=f"{{id: a, steps: [{step}]}}")
    [test] = scenario_tests(root / SCENARIO_FOLDER, Scope(), load_kit("hono-drizzle-zod"))
    assert "field.csrf" in str(test.skipped)


def test_a_recording_without_credentials_gets_a_caller_for_each_role(root):
    spec = """
        endpoints:
          - {id: "endpoint:app.js:GET /form", auth: required, guards: [{name: a, auth: required, roles: [a]}]}
          - {id: "endpoint:app.js:GET /notes/{id}", auth: required}
    """
    write_files(root, {"docs/unwind/spec.yaml": spec})
    ran = imported(root, entry("GET /form"), entry("GET /notes/1"), entry("GET /notes/2", 401))
    assert "who called is a guess" in ran.notes
    callers = [one.scenario.given.auth for one in read_suite(root / SCENARIO_FOLDER).entries]
    assert [one and one.identity for one in callers] == ["web-1", "web-2", None]
