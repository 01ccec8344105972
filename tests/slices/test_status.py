"""States, marks and the rebuild order."""

import json

import pytest

from tests.slices.support import (
    LIST_USERS,
    ORDERS,
    PAY_BACK,
    USERS,
    cut,
    encoded,
    entity,
    node,
    shop,
    sliced,
    spec_of,
    status,
)
from unwind_analysis.slices import marks
from unwind_analysis.slices.status import statuses_of

DAY = "2030-01-02"
PAGE = "## Item\n<!-- unwind: {} -->\n[MUST] It pays.\n\n"
MARKS = "slices/orders/marks.json"


def accepted(data):
    files = sliced(data)
    for name, one in status(data, files).items():
        files[f"slices/{name}/marks.json"] = marks.accept(None, "ann", DAY, one.digest)
    return files


def test_a_slice_goes_through_its_states():
    data, seen = shop(), []
    files = sliced(data)
    digest = status(data, files)["orders"].digest
    members = json.loads(files["slices/orders/slice.json"])["members"]
    record = {"digest": digest, "must": 4, "equivalent": 1, "percent": 25}
    for step in (
        lambda: None,
        lambda: files.update({MARKS: marks.claim(None, "ann", DAY)}),
        lambda: files.update(
            {"slices/orders/docs/all.md": "".join(PAGE.format(one) for one in members).encode()}
        ),
        lambda: cut(data, files, "orders"),
        lambda: files.update({MARKS: marks.accept(files[MARKS], "bob", DAY, digest)}),
        lambda: files.update({"slices/orders/verify.json": encoded(record | {"passed": False})}),
        lambda: files.update({"slices/orders/verify.json": encoded(record | {"passed": True})}),
        lambda: files.update({MARKS: marks.cut_over(files[MARKS], "ann", DAY, digest)}),
    ):
        step()
        seen.append(status(data, files)["orders"].state)
    assert seen == [
        "proposed",
        "claimed",
        "covered",
        "specified",
        "accepted",
        "building",
        "verified",
        "cut-over",
    ]


def test_a_claim_is_its_owners_and_keeps_unknown_keys():
    claimed = marks.claim(b'{"ticket": 7}', "ann", DAY)
    assert marks.claim(claimed, "ann", "2031-01-01") == claimed
    for refused in (lambda: marks.claim(claimed, "bob", DAY), lambda: marks.release(claimed, "bob")):
        with pytest.raises(marks.ClaimedError, match="ann has claimed it"):
            refused()
    assert json.loads(marks.release(claimed, "bob", force=True)) == {"formatVersion": 1, "ticket": 7}


@pytest.mark.parametrize(
    ("change", "reopened"),
    [
        (lambda data: node(data, USERS)["fields"][0].update(type="uuid"), {"users"}),
        (lambda data: node(data, PAY_BACK)["steps"][0]["values"].update(line="2"), {"orders"}),
        (lambda data: data["entities"].append(entity("table:users/teams.py:teams")), {"users"}),
        (lambda data: data["endpoints"].remove(node(data, LIST_USERS)), {"users"}),
        (
            lambda data: data["schemas"]["Page"]["properties"]["line"].update(type="string"),
            {"users", "orders"},
        ),
        (lambda data: data["schemas"]["Page"].update(description="A docstring."), set()),
        (lambda data: node(data, PAY_BACK)["steps"][0].update(line=90), set()),
        (lambda data: node(data, ORDERS).update(priority="SHOULD", confidence=1, owner="ann"), set()),
        (lambda data: node(data, PAY_BACK).update(rationale="The law.", owner="ann"), set()),
    ],
)
def test_a_change_reopens_only_the_slices_that_have_it(change, reopened):
    data = shop()
    files = accepted(data)
    change(data)
    found = status(data, files)
    assert {name for name, one in found.items() if one.state == "reopened"} == reopened
    assert {name for name, one in found.items() if one.changes} == reopened


def test_seams_give_the_order():
    found = status(shop(), sliced(shop()))
    assert list(found) == ["users", "orders"]
    assert [(one.slice, one.ids, one.uses) for one in found["orders"].seams] == [("users", [USERS], 2)]
    assert (found["users"].cohesion, found["orders"].cohesion) == (1, 0.67)


def test_a_cycle_is_named_and_starts_with_the_slice_that_is_needed_most():
    data = shop()
    node(data, LIST_USERS)["entities"].append(ORDERS)
    data["entities"].append(entity("table:audit/models.py:log", "users"))
    statuses = statuses_of(spec_of(data), sliced(data, ("audit", "orders", "users")))
    assert [(one.name, one.slices) for one in statuses.cycles] == [("users-cycle", ["users", "orders"])]
    assert [(one.id, one.bridges) for one in statuses.slices] == [
        ("users", ["orders"]),
        ("orders", []),
        ("audit", []),
    ]


def test_damaged_files_are_problems():
    damaged = {f"slices/orders/{one}.json": b"{" for one in ("marks", "verify", "spec.fragment")}
    statuses = statuses_of(spec_of(shop()), sliced(shop()) | damaged)
    assert {one.path for one in statuses.problems} == damaged.keys()
    assert [one.state for one in statuses.slices] == ["proposed", "proposed"]
