"""Two people take the example shop from a proposal to a converged Spec, through a real server."""

import json
import shutil
from unittest import mock

import pytest

from tests.sharing.people import Person
from tests.support import SHOP

ORDERS = "slices/orders/spec.fragment.json"
LIST_ORDERS = "endpoint:src/routes/orders.ts:GET /api/orders"


def note(person, path, **notes):
    data = json.loads(person.reads(path))
    next(one for one in data["endpoints"] if one["id"] == LIST_ORDERS).update(notes)
    person.writes({path: json.dumps(data, indent=2)})


def states(report):
    return {one["id"]: (one["state"], one.get("claimed", {}).get("by")) for one in report["slices"]}


@pytest.mark.parametrize("quotes", ["--quotes", "--no-quotes"])
def test_two_users_converge(hub, tmp_path, quotes):
    project = f"shop{quotes}"
    admin, dana, sam = (Person(tmp_path / name) for name in ("admin", "dana", "sam"))
    names = {dana: f"dana{quotes}", sam: f"sam{quotes}"}
    admin.does("login", hub.url, input=hub.admin.token)
    admin.does("project", "create", project, quotes)
    for person, name in names.items():
        admin.does("project", "user", "add", name)
        admin.does("project", "member", "add", name)
        shutil.copytree(SHOP / "src", person.root / "src")
        shutil.copy(SHOP / "package.json", person.root)
        person.does("login", hub.url, input=admin.does("project", "token", "create", name))
        person.does("project", "link", project)

    def on_server(route):
        return hub.admin.json("GET", f"/api/projects/{project}/{route}")

    # Dana proposes, and each claims a slice.
    dana.does("slices", "propose", "--save")
    assert "run `unwind push` first" in dana.is_refused("slices", "claim", "orders")
    dana.does("push", "-m", "Cut the shop")
    sam.does("pull")
    sam.does("spec", "-o", "docs/unwind/spec.json")
    assert f"{names[dana]} has claimed orders" in dana.does("slices", "claim", "orders")
    for command in ("claim", "release"):
        assert f"{names[dana]} has claimed it since" in sam.is_refused("slices", command, "orders")
    assert "admin" in sam.is_refused("slices", "claim", "orders", "--force")
    sam.does("slices", "claim", "products")
    claims = [(one["slice"], one["by"]) for one in sam.status()["claims"]]
    assert claims == [("orders", names[dana]), ("products", names[sam])]

    # Each specifies their own, and neither pulls first.
    dana.does("slices", "specify", "--slice", "orders")
    dana.does("push", "--slice", "orders")
    assert 0 < on_server("convergence")["percent"] < 100
    sam.does("slices", "specify", "--slice", "products")
    sam.does("push", "--slice", "products")
    sam.does("pull")

    # Both write into one file, and Sam merges.
    note(dana, ORDERS, priority="SHOULD")
    note(sam, ORDERS, rationale="The warehouse polls it.")
    dana.does("push")
    clash = sam.runs("push")
    assert (clash.code, ORDERS in clash.out) == (1, True)
    assert sam.runs("pull").code == 1
    assert ("warehouse" in sam.reads(ORDERS), "SHOULD" in sam.reads(f".sync/theirs/{ORDERS}")) == (True, True)
    note(sam, ORDERS, priority="SHOULD")
    sam.does("push", "--ours", ORDERS)

    # Two files disagree, which no push can notice. Convergence shows both sides, and picks neither.
    note(dana, "spec.json", rationale="Only the old app calls it.")
    dana.does("push")
    [conflict] = on_server("convergence")["conflicts"]
    assert [one["value"] for one in conflict["sides"]] == [
        "Only the old app calls it.",
        "The warehouse polls it.",
    ]
    dana.does("pull")
    assert dana.runs("slices", "converge").code == 1
    note(dana, "spec.json", rationale="The warehouse polls it.")
    dana.does("slices", "converge", "--save")
    assert f"{names[dana]} has accepted" in dana.does("slices", "accept", "orders")
    dana.does("push")
    sam.does("slices", "release", "products")

    assert "warehouse" in sam.reads(ORDERS)
    for person in (sam, dana):
        person.does("pull")
        assert list(person.status()) == ["claims"]
        assert json.loads(person.does("slices", "converge", "--json"))["percent"] == 100
        [merged] = [
            one for one in json.loads(person.reads("spec.json"))["endpoints"] if one["id"] == LIST_ORDERS
        ]
        assert (merged["priority"], merged["rationale"]) == ("SHOULD", "The warehouse polls it.")
        assert states(json.loads(person.does("slices", "status", "--json"))) == states(on_server("slices"))
    assert states(on_server("slices")) == {
        "orders": ("accepted", names[dana]),
        "products": ("specified", None),
    }
    assert (on_server("convergence")["percent"], on_server("convergence")["conflicts"]) == (100, [])
    assert {one["user"] for one in on_server("history")["commits"]} == set(names.values())
    assert ('"steps"' in json.dumps(on_server("files/spec.json"))) == (quotes == "--quotes")
    # A teammate's fragment can be cut again, with or without its steps.
    dana.does("slices", "specify")


def test_marks_are_signed_with_the_login(hub, dana, sam):
    dana.writes({"spec.json": '{"entities": [{"name": "Order"}]}', "slices/all/slice.json": "{}"})
    as_sam = {"UNWIND_SERVER": hub.url, "UNWIND_TOKEN": sam.api.token}
    dana.does("slices", "accept", "all", **as_sam)
    with mock.patch("httpx.Client.stream", side_effect=AssertionError("a stored login needs no server")):
        dana.does("slices", "cut-over", "all", "--force")
    marks = json.loads(dana.reads("slices/all/marks.json"))
    users = [one.api.json("GET", "/api/me")["user"] for one in (sam, dana)]
    assert [marks["accepted"]["by"], marks["cutOver"]["by"]] == users
    dana.does("logout")
    assert "has accepted all" in dana.does("slices", "accept", "all")
