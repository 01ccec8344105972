import pytest

from tests.mining.projects import PYTHON, mined, sent
from tests.parity.services import parity, run
from tests.support import write_files
from unwind_play.scenarios.files import SCENARIO_FOLDER

JWT = "eyJhbGciOiJub25lIn0.eyJzdWIiOiJhbm4ifQ.c2ln"
FILES = PYTHON | {
    "test_app.py": f"""
        from app import app, save_item
        client = app.test_client()

        def test_login():
            answer = client.post("/login?t={JWT}", json={{"again": "hunter2", "password": "hunter2"}})
            assert answer.json == {{"token": "opensesame"}}

        def test_items():
            save_item("tea")
            assert client.get("/items").json == ["tea"]
    """
}


def test_scenarios_run_and_tell_a_difference(root, monkeypatch):
    mined(root, FILES)
    monkeypatch.setenv("TEST_PASSWORD", "hunter2")
    monkeypatch.setenv("TEST_SECRET", JWT)
    answers = {"POST /login": (200, {"token": "x"}), "GET /items": (200, ["coffee"])}
    assert list(parity(root, answers, "--json").verdicts.values()) == ["not-runnable", "passed"]
    mined(root, {}, "--assume", "save_item")
    assert parity(root, answers, "--json").differences == [("$[0]", "tea", "coffee")]


def test_a_reset_comes_first_and_a_given_value_is_no_obstacle(root):
    files = {
        "test_app.py": FILES["test_app.py"].replace('"/items"', 'f"/items/{pick()}"'),
        f"{SCENARIO_FOLDER}/parity.yaml": "values: {pick: 1}",
    }
    test = mined(root, FILES | files, "--reset", "/reset", "--assume", "save_item")["test_items"]
    assert (test["state"], [one["path"] for one in sent(test)]) == ("runnable", ["/reset", "/items/${pick}"])


def test_credentials_stay_out(root):
    ran = run("scenarios", "mine", write_files(root, FILES))
    written = "".join(one.read_text() for one in (root / SCENARIO_FOLDER).rglob("*.yaml"))
    assert "TEST_PASSWORD, as in the test at test_app.py:4" in ran.text
    assert not [one for one in ("hunter2", "opensesame", JWT) if one in written + ran.text]
    (login,) = sent(mined(root, {}, "--keep-passwords")["test_login"])
    assert (login["json"]["password"], login["query"]) == ("hunter2", {"t": "${env.TEST_SECRET}"})


def test_an_edited_file_is_kept_and_a_stale_one_removed(root):
    mined(root, FILES)
    items, login = sorted((root / SCENARIO_FOLDER / "mined").iterdir())
    items.write_text(edited := items.read_text().replace("tea", "coffee"))
    write_files(root, {"test_app.py": FILES["test_app.py"].replace("test_login", "login")})
    assert f"kept, as it was edited: {items}" in run("scenarios", "mine", root).text
    assert (items.read_text(), login.exists()) == (edited, False)


def test_tests_with_another_client_are_reported(root):
    files = {"test_app.py": 'def test_items(api):\n    assert api.get("/items").status_code == 200\n'}
    assert run("scenarios", "mine", write_files(root, PYTHON | files), "--json").data["unread"] == {
        "test_app.py": 1
    }


@pytest.mark.parametrize(
    ("option", "message"),
    [("--only", "no source file has ' '"), ("--assume", "needs a part"), ("--reset", "one slash")],
)
def test_a_useless_option_is_refused(root, option, message):
    ran = run("scenarios", "mine", write_files(root, FILES), option, " ")
    assert (ran.code, message in ran.notes) == (2, True)
