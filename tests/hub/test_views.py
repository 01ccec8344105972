"""Claims, and what the server computes from the files."""

import json
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest

from tests.hub.sample import ORDERS, PROJECT, SPEC, USERS, fragment
from unwind_model.hub import Change, NewProject, Push, Search
from unwind_server.hub import claims, projects, pushes
from unwind_server.hub.accounts.access import authenticate
from unwind_server.hub.accounts.bootstrap import bootstrap
from unwind_server.hub.storage.folder import open_hub
from unwind_server.hub.views import derived, reports
from unwind_server.hub.views.search import search_spec

MARKS = "slices/orders/marks.json"
VIEWS = ("slices", "spec", "docs", "gaps", "convergence")


def view(client, name, **parameters):
    return client.json("GET", f"{client.home}/{name}", **parameters)


def marks(by, **more):
    return json.dumps({"claimed": {"by": by, "date": "2026-01-02"}, **more})


def test_one_of_several_claimants_wins_and_the_others_are_told(server, team, dana):
    dana.push(PROJECT)
    route = f"{dana.home}/slices/orders/claim"
    with ThreadPoolExecutor() as pool:
        answers = dict(zip(team, pool.map(lambda one: one.post(route), team.values()), strict=True))
    winner, loser = sorted(answers, key=lambda name: answers[name].status_code)
    assert (answers[winner].json()["by"], answers[loser].json()["error"]["code"]) == (winner, "claimed")
    assert f"{winner} has claimed it" in answers[loser].text
    assert answers[winner].json()["blob"] == dana.tree()[MARKS]
    assert team[winner].json("POST", route) == answers[winner].json()
    listed = {
        one["id"]: (one["state"], one.get("claimed", {}).get("by")) for one in view(dana, "slices")["slices"]
    }
    assert listed == {"orders": ("covered", winner), "users": ("proposed", None)}
    assert team[loser].delete(route).status_code == server.admin.delete(route).status_code == 409
    assert team[loser].delete(f"{route}?force=true").status_code == 403
    assert server.admin.json("POST", route, force=True)["by"] == "admin"
    assert server.admin.json("DELETE", route)["by"] is None
    commits = [(one["user"], one["message"]) for one in view(dana, "history", path=MARKS)["commits"]]
    assert commits == [("admin", "Release orders"), ("admin", "Claim orders"), (winner, "Claim orders")]
    assert dana.post(f"{dana.home}/slices/other/claim").status_code == 404


def test_a_push_cannot_make_or_clear_anothers_claim(server, dana, sam):
    assert sam.try_push({MARKS: marks("dana")}).status_code == 403
    dana.push({**PROJECT, MARKS: marks("dana")})
    for content in (marks("sam"), marks("dana").replace("02", "03"), "{}", None):
        answer = sam.try_push({MARKS: content})
        assert (answer.status_code, answer.json()["error"]["paths"]) == (403, [MARKS])
    for path, content in ((MARKS, '{"claimed": 1}'), ("slices/users/Marks.json", marks("dana"))):
        assert sam.try_push({path: content}).status_code == 422
    sam.push({MARKS: marks("dana", accepted={"by": "sam", "date": "2026-01-03"})})
    server.client(server.admin.token, sam.project).push({MARKS: None})


def test_the_spec_is_searched_in_pages(dana):
    def titles(**search):
        page = view(dana, "spec", **search)
        return page["total"], [one["title"] for one in page["nodes"]]

    dana.push(PROJECT)
    assert titles(q="ORDERS get") == (1, ["GET /orders"])
    assert titles(q="user") == (3, ["GET /users", "User", "GET /orders"])
    assert titles(q="user", offset=1, limit=1) == (3, ["User"])
    assert titles(q="nickname") == titles(kind="entity") == (1, ["User"])
    assert titles(slice="users", priority="SHOULD") == (1, ["GET /users"])
    assert titles(q="%") == titles(q="' OR 1 --") == titles(q="\0") == (0, [])
    (found,) = view(dana, "spec", q="/orders")["nodes"]
    assert (found["confidence"], found["provenance"][0]["line"], found["slice"]) == (0.5, 7, "orders")
    assert dana.get(f"{dana.home}/spec?limit=0").status_code == 422
    dana.push({"spec.json": None, "spec.yaml": "endpoints: [{method: PUT, path: /user}]"})
    assert titles(q="user") == (1, ["PUT /user"])


def test_gaps_docs_and_convergence_follow_the_pushes(dana):
    pushed = dana.push(PROJECT)
    assert all(view(dana, one)["revision"] == pushed["revision"] for one in VIEWS)
    assert all(view(dana, one)["problems"] == [] for one in VIEWS)
    gaps = view(dana, "gaps")
    assert ([one["id"] for one in gaps["gaps"]], gaps["coverage"]["blocked"]) == (["g1"], [ORDERS])
    assert view(dana, "docs")["coverage"]["documented"] == [ORDERS]
    dana.push(fragment("orders", SPEC["endpoints"][0]))
    assert USERS in view(dana, "convergence")["uncovered"]
    dana.push(fragment("users", {**SPEC["endpoints"][1], "auth": "none"}))
    (conflict,) = view(dana, "convergence")["conflicts"]
    assert (conflict["id"], [one["value"] for one in conflict["sides"]]) == (USERS, ["required", "none"])


def test_a_project_with_no_spec_says_so(dana):
    missing = [{"path": "spec.json", "cause": "no Spec has been pushed"}]
    assert [view(dana, one)["problems"] for one in VIEWS] == [missing] * len(VIEWS)
    assert view(dana, "convergence")["percent"] is None


@pytest.mark.parametrize(
    ("path", "names"),
    [
        ("spec.json", VIEWS),
        ("gaps/register.json", ["gaps"]),
        ("slices/orders/slice.json", ["slices", "spec", "convergence"]),
        ("slices/orders/spec.fragment.json", ["slices", "convergence"]),
    ],
)
def test_a_damaged_artifact_is_reported(dana, path, names):
    for content in ("[]", '{"endpoints": [1], "gaps": [1], "members": 1}'):
        dana.push({**PROJECT, path: content})
        assert [[one["path"] for one in view(dana, name)["problems"]] for name in names] == [[path]] * len(
            names
        )


def test_odd_values_never_give_a_500(dana):
    gap = json.loads(PROJECT["gaps/register.json"])["gaps"][0]
    verified = {"digest": "a", "must": 1, "equivalent": 1, "percent": 100, "passed": True}
    for odd in ("\ud800", float("nan"), json.loads("[" * 400 + "]" * 400), {"a": [None]}, 10**40):
        keys = ("name", "priority", "confidence", "provenance", "steps", "rationale", "aliases")
        operation = {"id": "operation:orders.js:f", **dict.fromkeys(keys, odd)}
        for files in (
            {"spec.json": json.dumps({**SPEC, "operations": [operation]})},
            {
                "gaps/register.json": json.dumps({"gaps": [{**gap, "x": odd}]}),
                "slices/orders/slice.json": json.dumps({"seams": [{"slice": "users", "x": odd}]}),
                "slices/users/verify.json": json.dumps({**verified, "x": odd}),
                **fragment("orders", {**SPEC["endpoints"][0], "request": {"const": odd}}),
            },
        ):
            dana.push({**PROJECT, **files})
            assert {dana.get(f"{dana.home}/{one}").status_code for one in VIEWS} <= {200, 409}
        dana.try_push({MARKS: marks("dana", x=odd)})
        assert dana.delete(f"{dana.home}/slices/orders/claim").status_code == 200


def test_a_push_computes_nothing_and_a_view_only_what_has_changed(tmp_path, server):
    names = ("read_saved", "statuses_of", "converge")
    spies = {name: mock.Mock(wraps=getattr(derived, name)) for name in names}

    def counts_after_reading(hub):
        for _ in range(2):
            reports.slices_report(hub, admin, "p")
            search_spec(hub, admin, "p", Search())
        return [spy.call_count for spy in spies.values()]

    with mock.patch.multiple(derived, **spies):
        with open_hub(tmp_path) as hub:
            bootstrap(hub, server.admin.token)
            admin = authenticate(hub, server.admin.token)
            projects.create_project(hub, admin, NewProject(name="p"))
            changes = [Change.of(path, None, text.encode()) for path, text in PROJECT.items()]
            pushes.push(hub, admin, "p", Push(changes=changes))
            assert not any(spy.called for spy in spies.values())
            reports.convergence_report(hub, admin, "p")
            assert counts_after_reading(hub) == [1, 1, 1]
            claims.claim_slice(hub, admin, "p", "orders")
            pushes.push(hub, admin, "p", Push(changes=[Change.of("layers/more.md", None, b"More.")]))
            reports.convergence_report(hub, admin, "p")
            assert counts_after_reading(hub) == [1, 2, 1]
        with open_hub(tmp_path) as hub:
            assert counts_after_reading(hub) == [1, 2, 1]
            spies["converge"].side_effect = KeyError
            (problem,) = reports.convergence_report(hub, admin, "p")["problems"]
            assert "the convergence cannot be worked out" in problem["cause"]
