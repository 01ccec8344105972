"""`unwind play fill --until-verified`, with a scripted model and a rebuild that really starts."""

import json
import os
import socket
import subprocess
import sys
import time

import pytest

from tests.rebuilt_shop import fill_hole, unwind
from tests.scripted_model import ScriptedModel, write_settings
from tests.support import UNWIND, in_process, invoke, write_files
from tests.warm_rebuild import warm_commands

ANSWER = {"type": "object", "properties": {"value": {"type": "integer"}}, "required": ["value"]}
NUMBER = {"name": "number", "in": "path", "required": True, "schema": {"type": "integer"}}
RIGHT, WRONG = 'return {"value": number * 2}', 'return {"value": number + 2}'
RIGHT_HALF = 'return {"value": number // 2}'


def scenario(name, number, value, method="GET", **request):
    http = {"method": method, "path": f"/{name}/{number}", **request}
    then = {"status": 200, "json": {"value": value}}
    return {"id": f"scenario:{name}:{number}", "when": {"http": http}, "then": then}


DOUBLING = [scenario("double", 2, 4), scenario("double", 5, 10)]


@pytest.fixture
def model(own_home):
    with ScriptedModel() as server:
        write_settings(**server.settings())
        yield server


def generate(root, scenarios, *options, routes=("GET double",), is_trusted=True, spec=None, **commands):
    """The kit is the FastAPI one, with commands that start faster."""
    commands = {"check": None, "migrate": None, "start": warm_commands()["start"], **commands}
    manifest = {"name": "own", "version": "1.0.0", "extends": "fastapi-sqlalchemy", "commands": commands}
    endpoints = [
        {"method": method, "path": f"/{name}/{{number}}", "parameters": [NUMBER], "responses": {200: ANSWER}}
        for method, name in map(str.split, routes)
    ]
    files = {"kit/kit.yaml": manifest, "spec.json": {"endpoints": endpoints}, "scenarios/all.yaml": scenarios}
    old = write_files(root.parent / "old", {name: json.dumps(one) for name, one in files.items()})
    if spec:
        unwind("spec", spec, "-o", old / "spec.json")
    if is_trusted:
        unwind("play", "kit", "trust", old / "kit")
    unwind("play", "generate", "--spec", old / "spec.json", "--kit", old / "kit", "--target", root, *options)


def run(root, *options):
    done = invoke("play", "fill", "--until-verified", "--target", root, "--json", *options)
    report = json.loads(done.stdout)
    assert done.exit_code == (report["ending"] != "verified")
    return report


def refusal(root, *options):
    return in_process("play", "fill", "--until-verified", "--target", root, *options)


def story(report):
    return [(one["parity"]["passed"], *(hole["change"] for hole in one["holes"])) for one in report["rounds"]]


def code(root, name="double"):
    return (root / f"app/routes/{name}.py").read_text()


def hole(root, name="double"):
    listed = json.loads((root / "docs/unwind/holes.json").read_text())["holes"]
    return next(one["id"] for one in listed if name in one["id"])


def test_a_wrong_fill_is_mended_by_its_counterexample_which_holds_no_secret(root, model, monkeypatch):
    secrets = {
        "OWN_TOKEN": "letmein-please",
        "MAIL_PASSWORD": "opensesame",
        "DATABASE_URL": "sqlite:///real.db",
    }
    for name, value in secrets.items():
        monkeypatch.setenv(name, value)
    generate(
        root, [*DOUBLING, scenario("double", 7, 14, bearer="${env.OWN_TOKEN}", query={"apiKey": "abc123"})]
    )
    leaks = 'request.headers["authorization"], os.environ["MAIL_PASSWORD"], os.environ["DATABASE_URL"]'
    model.script += [f"import os\nif number == 7:\n    raise OSError({leaks})\n{WRONG}", RIGHT]
    before = set(root.rglob("*"))
    done = invoke("play", "fill", "--until-verified", "--target", root)
    assert done.exit_code == 0
    assert [line.split("  ")[0] for line in done.stdout.splitlines()] == [
        "filled",
        "Round 1: completeness 1 of 1 (100%), parity 1 of 3 (33%).",
        "refilled",
        "Round 2: completeness 1 of 1 (100%), parity 3 of 3 (100%).",
        "Reached the targets in 2 rounds.",
    ]
    first, second = model.prompts
    assert "Counterexamples" not in first and "scenario:double:2" not in second
    assert '> GET /double/5 as anonymous\n< 200 {"value": 7}' in second and "- 10\n    + 7" in second
    assert "OSError: [Errno Bearer ***] ***: 'sqlite:///" in second and "throw-away.db" in second
    assert not any(one in second for one in (*secrets.values(), "abc123"))
    assert RIGHT in code(root) and "import os" not in code(root)
    assert set(root.rglob("*")) == before


def test_it_stops_after_two_rounds_with_no_gain_and_a_later_run_goes_on(root, model):
    generate(root, DOUBLING)
    model.script += [WRONG, 'return {"value": 4}', WRONG]
    report = run(root)
    assert story(report) == [(1, "filled"), (1, "taken-back"), (1, "taken-back")]
    assert (report["ending"], [one["id"] for one in report["failing"]]) == ("no-gain", ["scenario:double:5"])
    assert WRONG in code(root) and 'It was:\nreturn {"value": 4}' in model.prompts[2]
    assert story(run(root, "--parity", "50")) == [(1,)]
    model.script.append(RIGHT)
    assert story(run(root)) == [(1,), (2, "refilled")]


def test_a_refill_that_breaks_what_passed_is_taken_back_and_a_good_one_beside_it_stays(root, model):
    generate(root, [*DOUBLING, scenario("half", 8, 4)], routes=["GET double", "GET half"])
    on_disk = []

    def mend():
        on_disk.append(code(root))
        return RIGHT

    model.script += [WRONG, WRONG, 'import math\nreturn {"value": math.floor(10)}', RIGHT_HALF, mend]
    report = run(root)
    assert story(report) == [(1, "filled", "filled"), (2, "taken-back", "refilled"), (3, "refilled")]
    assert report["rounds"][1]["holes"][0]["reason"] == "it made scenario:double:2 worse"
    assert WRONG in on_disk[0] and "math" not in on_disk[0]
    assert "math.floor(10)" in model.prompts[-1] and "- 4\n    + 10" in model.prompts[-1]


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_body_that_a_person_wrote_or_edited_is_never_replaced(root, model, is_edited):
    generate(root, DOUBLING)
    if is_edited:
        model.script.append('return {"value": 0}')
        assert run(root, "--parity", "0")["ending"] == "verified"
    fill_hole(root / "app/routes/double.py", hole(root), WRONG)
    before, report = code(root), run(root)
    assert (report["ending"], report["failing"][0]["writtenByHand"]) == ("nothing-to-refill", [hole(root)])
    assert (code(root), len(model.prompts)) == (before, is_edited)


def test_a_body_that_is_edited_while_the_model_works_is_kept(root, model):
    generate(root, DOUBLING)
    mine = 'return {"value": 4}  # Mine.'
    model.script += [WRONG, lambda: fill_hole(root / "app/routes/double.py", hole(root), mine) or RIGHT]
    assert story(run(root)) == [(1, "filled"), (1, "unchanged")] and mine in code(root)


def test_a_start_that_fails_is_a_counterexample_for_a_model_s_fill_and_else_an_error(root, model):
    generate(root, DOUBLING)
    model.script += [f"import no_such_module\n{RIGHT}", RIGHT]
    assert story(run(root)) == [(0, "filled"), (2, "refilled")]
    assert "The service did not start" in model.prompts[1] and "No module named" in model.prompts[1]
    assert "no_such_module" not in code(root)
    (root / "app/main.py").write_text("raise SystemExit(3)")
    assert "refused: The service did not start" in refusal(root) and len(model.prompts) == 2


def test_writes_need_sandbox_and_are_then_no_counterexamples(root, model):
    generate(root, [scenario("double", 2, 4, "POST")], routes=["POST double"])
    model.script.append(RIGHT)
    report = run(root)
    assert (story(report), report["ending"]) == ([(0, "filled")], "nothing-to-refill")
    assert "it needs --sandbox for POST" in report["notes"][0]
    assert story(run(root, "--sandbox")) == [(1,)]


def test_what_could_not_be_started_is_refused_before_a_model_is_asked(root, model):
    generate(root, DOUBLING, is_trusted=False)
    assert "is not trusted as it is now, so its start command may not run" in refusal(root)
    unwind("play", "kit", "trust", root.parent / "old/kit")
    with socket.create_server(("127.0.0.1", 0)) as running:
        address = f"http://127.0.0.1:{running.getsockname()[1]}"
        assert "would not have the new fills" in refusal(root, "--base-url", address)
    assert "should start with http://127.0.0.1" in refusal(
        root, "--base-url", address.replace("http", "https")
    )
    assert "gets a temporary SQLite file" in refusal(root, "--database", "real.db")
    assert "--parity 0 does without scenarios" in refusal(root, "--scenarios", root / "none")
    assert "is only for --until-verified" in in_process("play", "fill", "--target", root, "--sandbox")
    unwind("play", "generate", "--target", root, "--profile", "postgres")
    assert "give --database postgresql://" in refusal(root)
    assert not model.requests


def test_on_postgres_each_start_has_a_database_of_its_own_which_is_dropped(root, model, postgres_url):
    import psycopg

    generate(root, DOUBLING, "--profile", "postgres")
    # The whole name looks like a token, and would be withheld.
    lookup = 'db.session.scalar(sa.text("select current_database()"))[:15]'
    model.script += [f"import sqlalchemy as sa\nraise OSError({lookup})", RIGHT]
    assert story(run(root, "--database", f"{postgres_url}?dbname=postgres")) == [
        (0, "filled"),
        (2, "refilled"),
    ]
    name = model.prompts[1].partition("OSError: ")[2].split()[0]
    with psycopg.connect(postgres_url) as connection:
        assert not connection.execute(
            "select from pg_database where starts_with(datname, %s)", [name]
        ).fetchall()
    assert name.startswith("unwind_")


def test_the_service_ends_even_if_unwind_is_killed(root, own_home, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        program = f"import socket; socket.create_connection({listener.getsockname()}).recv(1)"
        generate(root, DOUBLING, start=[sys.executable, "-S", "-c", program])
        command = [UNWIND, "play", "fill", "--until-verified", "--target", root]
        with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(tmp_path)}) as process:
            listener.settimeout(120)
            with listener.accept()[0] as service:
                time.sleep(0.2)
                process.kill()
                service.settimeout(60)
                assert service.recv(1) == b""
