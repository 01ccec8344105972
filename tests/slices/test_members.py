"""Every id is in exactly one slice, whatever people edit."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.slices.support import (
    LIST_ORDERS,
    LIST_USERS,
    ORDERS,
    PAY_BACK,
    REFUND,
    USERS,
    edit,
    encoded,
    endpoint,
    entity,
    node,
    shop,
    sliced,
    spec_of,
)
from unwind_analysis.slices.reading import read_slices

IDS = [LIST_USERS, LIST_ORDERS, REFUND, USERS, ORDERS, PAY_BACK]


def owners(data, files):
    return read_slices(files, spec_of(data)).owners


def test_without_a_spec_the_files_say_who_has_what():
    assert read_slices(sliced(shop())).members("users") == {LIST_USERS, USERS}


def test_new_ids_go_by_path_then_by_what_they_use():
    data = shop()
    files = sliced(data)
    data["entities"].append(entity("table:users/teams.py:teams", "orders"))
    data["endpoints"] += [
        endpoint("endpoint:stats.py:GET /stats", USERS),
        endpoint("endpoint:app.py:GET /ping"),
    ]
    found = owners(data, files)
    assert found["table:users/teams.py:teams"] == found["endpoint:stats.py:GET /stats"] == "users"
    assert found["endpoint:app.py:GET /ping"] == "orders"


def test_a_moved_node_stays_in_its_slice():
    data = shop()
    files = sliced(data)
    node(data, LIST_USERS).update(id="endpoint:orders/people.py:GET /users", aliases=[LIST_USERS])
    assert owners(data, files)["endpoint:orders/people.py:GET /users"] == "users"


@pytest.mark.parametrize(
    "written",
    [
        {"paths": ["./orders/refunds.py"]},
        {"paths": ["orders\\refunds.py"]},
        {"paths": ["**/refunds.*"]},
        {"routes": ["/orders/refunds/"]},
    ],
)
def test_a_new_scope_splits_a_slice_and_a_handler_follows_its_endpoint(written):
    files = sliced(shop()) | {"slices/refunds/slice.json": encoded(written)}
    assert read_slices(files, spec_of(shop())).members("refunds") == {REFUND, PAY_BACK}


def test_a_member_that_is_moved_by_hand_stays_against_the_paths():
    files = sliced(shop())
    edit(files, "orders/slice", lambda one: one["members"].pop(LIST_ORDERS))
    edit(files, "users/slice", lambda one: one["members"].update({LIST_ORDERS: ""}))
    assert owners(shop(), files)[LIST_ORDERS] == "users"


def test_a_path_merges_a_slice_that_is_deleted():
    files = sliced(shop()) | {"slices/other/slice.json": b"{}"}
    del files["slices/orders/slice.json"]
    edit(files, "users/slice", lambda one: one["paths"].append("orders/"))
    assert set(owners(shop(), files).values()) == {"users"}


_SLICE = st.fixed_dictionaries(
    {
        "members": st.lists(st.sampled_from([*IDS, "gone"])),
        "paths": st.lists(st.sampled_from(["orders", "users/", "*", ".", "**/views.py", "no/where", "(["])),
        "routes": st.lists(st.sampled_from(["/", "/orders", "/*/refunds"])),
    }
)


@settings(max_examples=50)
@given(st.dictionaries(st.sampled_from("abc"), _SLICE, min_size=1))
def test_any_edit_leaves_each_id_in_one_slice(written):
    slices = read_slices({f"slices/{k}/slice.json": encoded(v) for k, v in written.items()}, spec_of(shop()))
    assert sorted(one for name in written for one in slices.members(name)) == sorted(IDS)


@pytest.mark.parametrize(
    ("folder", "content", "cause"),
    [
        ("a", b"", "it is empty"),
        ("a", b"[]", "it should be a JSON object"),
        ("a", b'{"name": "x",}', "it is not JSON"),
        ("a", b'{"name": "\xe9"}', "it is not UTF-8"),
        ("a", b"{\n<<<<<<< HEAD\n}", "unfinished merge"),
        ("a", b'{"paths": [], "paths": []}', "'paths' twice"),
        ("a", b'{"paths": "src"}', "paths should be a list"),
        ("a", b'{"formatVersion": 2}', "upgrade Unwind"),
        ("a", b'{"id": "b"}', "rename the folder too"),
        ("a", b'{"paths": ["*a*a*a*a*"]}', "more than 4 wildcards"),
        ("My Slice", b"{}", "lower-case letters"),
    ],
)
def test_a_damaged_slice_is_a_problem(folder, content, cause):
    (problem,) = read_slices({f"slices/{folder}/slice.json": content}, spec_of(shop())).problems
    assert problem.path == f"slices/{folder}/slice.json"
    assert cause in problem.cause
