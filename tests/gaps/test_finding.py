"""What `unwind gaps` asks, and above all what it does not."""

import json
import subprocess

import pytest

from tests.gaps.support import LIST, ORDERS, PLACE, about, gaps, listed, register, shop, snapshot
from tests.support import express_app, in_process, write_files
from unwind_analysis.context.literals import chosen_numbers
from unwind_analysis.history.log import read_log

DAY = 24 * 3600


def summary(found):
    return [(one["priority"], one["kind"], one["subject"]) for one in found]


def test_it_lists_gaps_and_coverage_and_writes_nothing(root):
    before = snapshot(shop(root))
    found = json.loads(gaps(root, "--json"))
    assert summary(found["gaps"]) == [
        ("high", "rule", "the rule on total (10000) in discounted"),
        ("high", "rule", "the rule on quantity (40) in placeOrder"),
        ("high", "rule", 'the rule on email ("boss@example.com") in placeOrder'),
        ("high", "constant", "the 0.95 in discounted"),
        ("high", "todo", "the HACK in GET /orders"),
    ]
    rule = about(found["gaps"], "40")
    assert (rule["audience"], rule["capability"]) == ("stakeholder", "orders")
    assert rule["nodes"] == [PLACE, "operation:app.js:placeOrder"]
    assert (rule["evidence"][0]["line"], rule["evidence"][0]["quote"]) == (
        14,
        "if (req.body.quantity > 40) {",
    )
    assert (found["coverage"]["covered"], found["coverage"]["must"]) == (2, 6)
    assert "Context coverage: 33% (2 of 6 MUST nodes" in gaps(root)
    assert snapshot(root) == before


@pytest.mark.parametrize(
    ("expression", "uses"),
    [
        ("order.total * 0.9", ["rate"]),
        ("age < 18", ["threshold"]),
        ("User(name: name, group: 4)", ["row"]),
        ("now - timedelta(days: 30)", ["period"]),
        ("process.wait(timeout: 20)", ["tuning"]),
        ("response.status_code >= 300 or code == 404", []),
        ("len(parts) != 2 or rows[3] == 1", []),
        ("round(amount, 2) + seconds / 60 + (flags & 255)", []),
        ('"page 404 of 7" + v2', []),
    ],
)
def test_numbers_that_any_program_has_are_left_out(expression, uses):
    assert [one.use for one in chosen_numbers(expression)] == uses


def test_what_is_explained_is_not_asked_or_matters_less(root):
    source = '''
        from flask import Flask, abort, request
        app = Flask(__name__)
        MAX_ITEMS = 55
        # The warehouse has no larger box.
        MAX_WEIGHT = 66

        @app.post("/orders")
        def place():
            """At most 22 seats, since that is a bus."""
            body = request.get_json()
            # The carrier takes no more.
            if body["quantity"] > 11:
                abort(422)

            if body["seats"] > 22:
                abort(422)
            if body["age"] < 33:  # noqa: PLR2004
                abort(422)
            if body["lines"] > 44:
                abort(422, "An order has too many lines")
            if body["items"] > MAX_ITEMS:
                abort(422)
            if body["weight"] > MAX_WEIGHT:
                abort(422)
            return {}
    '''
    assert summary(listed(write_files(root, {"app.py": source}))) == [
        ("high", "rule", "the rule on age (33) in place"),
        ("medium", "rule", "the rule on lines (44) in place"),
        ("medium", "rule", "the rule on items (55) in place"),
    ]


def test_a_table_of_numbers_is_one_question(root):
    lines = (f"  await Fee.create({{ amount: req.body.price * 0.{number}5 }});" for number in range(1, 7))
    app = express_app(
        'const Fee = require("mongoose").model("Fee", { amount: Number });',
        'app.post("/a", async function seed(req, res) {',
        *lines,
        "res.json({}); });",
    )
    assert summary(listed(write_files(root, {"app.js": app}))) == [
        ("medium", "constant", "the numbers in seed")
    ]


def test_docs_priorities_and_their_conflicts_count(root):
    page = f"""
        <!-- unwind: {PLACE} -->
        [MUST] The carrier takes at most 40.

        <!-- unwind: {LIST} -->
        [DON'T] Nobody lists them.

        <!-- unwind: endpoint:app.js:GET /health -->
        [MUST] The balancer reads it.

        <!-- unwind: endpoint:app.js:GET /health -->
        [SHOULD] It is a nicety.
    """
    found = listed(write_files(shop(root), {"docs/unwind/layers/api.md": page}))
    assert summary(found) == [
        ("high", "contradiction", "GET /health priority"),
        ("high", "rule", "the rule on total (10000) in discounted"),
        ("high", "constant", "the 0.95 in discounted"),
        ("medium", "rule", 'the rule on email ("boss@example.com") in placeOrder'),
    ]
    assert [one["line"] for one in found[0]["evidence"]] == [8, 11]


def test_a_slice_has_its_own_gaps_briefs_and_coverage(root):
    cut = {"formatVersion": 1, "members": {LIST: "", "endpoint:app.js:GET /health": ""}}
    rest = {"formatVersion": 1, "members": dict.fromkeys(about(listed(shop(root)), "40")["nodes"], "")}
    rest["members"] |= {"operation:app.js:discounted": "", "table:app.js:orders": ""}
    slices = {"listing": cut, "rest": rest}
    write_files(
        root, {f"docs/unwind/slices/{name}/slice.json": json.dumps(one) for name, one in slices.items()}
    )
    found = json.loads(gaps(root, "--json", "--slice", "listing"))
    assert ([one["kind"] for one in found["gaps"]], found["coverage"]["percent"]) == (["todo"], 50)
    gaps(root, "--briefs", "--slice", "listing")
    assert [one.name for one in (root / "docs/unwind/interviews/briefs").iterdir()] == ["developer"]
    assert len(register(root)) == 5
    assert gaps(root, "--slice", "other").startswith("refused: ")


def test_only_real_comments_count_and_no_secret_is_quoted(root):
    app = express_app(
        'const advice = "// TODO: not a comment";',
        "// The todo list is kept in XXX-1 format.",
        "// FIXME: anyone can call this, check the user",
        'app.get("/a", (req, res) => res.json({ advice }));',
        'app.get("/b", (req, res) => {',
        "  /* TODO(ann): rename this",
        "     and that */",
        "  // HACK: the password is hunter2",
        '  if (req.query.name === "root" && req.query.password === "hunter2") return res.sendStatus(403);',
        "  res.json({});",
        "});",
    )
    found = listed(write_files(root, {"app.js": app, "web/page.js": "// FIXME: of no node"}))
    assert [(one["priority"], one["nodes"][0], one["evidence"][0].get("quote")) for one in found] == [
        ("high", "endpoint:app.js:GET /a", "FIXME: anyone can call this, check the user"),
        ("high", "endpoint:app.js:GET /b", None),
        ("low", "endpoint:app.js:GET /b", "TODO(ann): rename this and that"),
    ]
    gaps(root, "--briefs")
    assert not any(b"hunter2" in one for one in snapshot(root / "docs").values())


NAMES = ("ants", "bees", "cats", "dogs", "eels", "fish", "goats", "hens", "yaks", "zebras")


def zoo(root, files):
    routes = (f'app.get("/{one}", (req, res) => res.status(200).json({{}}));' for one in NAMES)
    return write_files(root, {"app.js": express_app(*routes), **files})


def dead(root):
    return [(one["priority"], one["subject"]) for one in listed(root, "--kind", "dead-endpoint")]


def test_an_endpoint_is_dead_only_beside_others_that_are_called(root):
    def client(count):
        return {"web/client.js": "\n".join(f'fetch("/{one}");' for one in NAMES[:count])}

    assert dead(zoo(root, client(2))) == []
    page = {"views/home.html": '<a href="/yaks">Yaks</a>'}
    page["static/app.min.js"] = 'u="/hens";' + "a=1;" * 5000
    assert dead(zoo(root, client(7) | page)) == [("medium", "GET /zebras")]


def test_traffic_shows_dead_endpoints_and_contradicts_the_code(root):
    def entry(name, status):
        request = {"method": "GET", "url": f"http://localhost/{name}", "headers": []}
        return {"request": request, "response": {"status": status, "headers": [], "content": {}}}

    entries = [*(entry(one, 200) for one in NAMES[:-1]), entry("ants", 418)]
    zoo(root, {"day.har": json.dumps({"log": {"entries": entries}})})
    in_process("evidence", "add", root / "day.har", root)
    assert summary(listed(root)) == [
        ("high", "contradiction", "GET /ants response 418"),
        ("high", "dead-endpoint", "GET /zebras"),
    ]


def test_ids_outlast_a_move_a_rename_and_a_return(root):
    gaps(shop(root), "--save")
    first = {one["id"] for one in register(root)}
    (root / "app.js").unlink()
    write_files(root, {"src/server.js": "\n\n" + ORDERS})
    gaps(root, "--save")
    write_files(root, {"src/server.js": ORDERS.replace("discounted", "rebated").replace("> 40", "> 50")})
    gaps(root, "--save")
    assert [one["subject"] for one in register(root) if one["id"] not in first] == [
        "the rule on quantity (50) in placeOrder"
    ]
    assert about(register(root), "40")["status"] == "gone"
    assert about(register(root), "10000")["nodes"] == ["operation:src/server.js:rebated"]
    write_files(root, {"src/server.js": ORDERS})
    assert {one["id"] for one in listed(root)} == first


def commit_all(root, commits):
    """Each commit is an author, a day, a subject and what it does to the files."""
    stream = "".join(
        f"commit refs/heads/main\ncommitter {name} <{name}@example.com> {(20000 + day) * DAY} +0000\n"
        f"data {len(subject)}\n{subject}\n{change}\n"
        for name, day, subject, change in commits
    )
    for command in (["init", "-qb", "main"], ["fast-import", "--quiet"], ["reset", "-q", "--hard"]):
        subprocess.run(["git", "-C", root, *command], input=stream.encode(), check=True)


def edit(path, version):
    route = f'app.get("/{path[:-3]}", (req, res) => res.json({{ version: "{version}" }}));'
    text = express_app(route) + "app.listen();\n" * 3
    return f"M 644 inline {path}\ndata {len(text)}\n{text}"


def history(first, second):
    return [
        *((first, day, "Work", edit("old.js", day)) for day in range(5)),
        (second, 500, "Move", "R old.js ledger.js"),
        (second, 501, "Add", edit("calm.js", 0)),
        *(
            (second if day % 2 else first.replace("Ann", "Cy"), 502 + day, "Fix it", edit("busy.js", day))
            for day in range(12)
        ),
    ]


def test_history_shows_churn_and_single_authors(root, tmp_path_factory):
    commit_all(root, history("Ann", "Bob"))
    gaps(root, "--save")
    found = {one["kind"]: one for one in register(root)}
    assert (found["churn"]["priority"], found["churn"]["people"]) == ("medium", ["Bob", "Cy"])
    assert found["churn"]["evidence"][0]["note"].startswith("12 commits in the history's last year, 12 of")
    assert (found["single-author"]["people"], found["single-author"]["evidence"][0]["file"]) == (
        ["Ann"],
        "ledger.js",
    )
    assert len(register(root)) == 2

    shallow = tmp_path_factory.mktemp("shallow")
    subprocess.run(["git", "clone", "-q", "--depth=13", root.as_uri(), shallow], check=True)
    assert read_log(shallow) is None
    # A clone that cannot see the history leaves what a whole one has found.
    (root / "docs").rename(shallow / "docs")
    assert {one["kind"] for one in listed(shallow)} == {"churn", "single-author"}


def test_one_author_or_no_git_gives_no_gap(root, monkeypatch):
    commit_all(root, history("Bob", "Bob"))
    assert listed(root) == []
    monkeypatch.setenv("PATH", "")
    assert read_log(root) is None


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<<<<<<< HEAD", "is not JSON"),
        ('{"formatVersion": 2, "gaps": []}', "has the format 2"),
        ('{"gaps": [{}]}', "gaps.0.id"),
    ],
)
def test_a_damaged_register_is_not_written_over(root, content, cause):
    before = snapshot(write_files(root, {"app.js": express_app(), "docs/unwind/gaps/register.json": content}))
    assert cause in gaps(root, "--save")
    assert snapshot(root) == before
