import json
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.hub.sample import ORDERS, PROJECT, SPEC, USER, USERS, fragment
from tests.hub.web.browsing import Browser
from tests.support import ROOT
from unwind_server.hub.web import diffs
from unwind_server.hub.web.fields import fields_of


def test_empty_states_name_the_command_that_fills_them(browser, dev, home):
    commands = {"": "unwind spec -o", "/spec": "unwind spec -o", "/conflicts": "unwind spec -o"}
    commands |= {"/docs": "unwind docs seed", "/gaps": "unwind gaps --save", "/history": "unwind push"}
    for address, command in commands.items():
        text = browser.open(home + address).text
        assert command in text and "cannot be read" not in text
    dev.push({"spec.json": PROJECT["spec.json"]})
    assert "unwind slices propose --save" in browser.open(home).text


def test_a_damaged_file_is_named_and_every_page_still_opens(browser, dev, home, pushed):
    for path in ("gaps/register.json", "slices/users/slice.json", "spec.json"):
        dev.push({path: "[1]"})
        assert re.search(rf"may be incomplete.*{path}", browser.open(home).text)
        assert {one.status for one in browser.crawl(home).values()} == {200}


def test_every_page_of_a_spec_that_was_written_by_hand_opens(browser, dev, home):
    dev.push({"spec.yaml": (ROOT / "examples/contracts/account.yaml").read_text()})
    pages = browser.crawl(home).values()
    assert {one.status for one in pages} == {200}
    assert any(re.search(r"invariants ?balance >= 0", one.text) for one in pages if "Provenance" in one.text)


def test_one_of_two_claimants_is_told_and_an_admin_can_take_over(server, members, browser, home, pushed):
    address, lead = f"{home}/slices/orders", Browser(server, members["tech-lead"].token)
    assert browser.send(f"{address}/claim").headers["location"] == address
    for action in ("claim", "release"):
        late = lead.send(f"{address}/{action}")
        assert late.status == 409 and "backend-dev has claimed it" in late.text
        assert lead.send(f"{address}/{action}", force="1").status == 403
    assert lead.open(address).all("form", "action") == ["/logout"]
    assert re.search(r"1 orders .*backend-dev .* 2 users .* Nobody", browser.open(home).text)
    browser.send(f"{address}/release")
    assert lead.send(f"{address}/claim").status == 303
    Browser(server, server.admin.token).send(f"{address}/claim", force="1")
    assert re.search(r"Claimed by \w+admin", lead.open(address).text)


def test_a_large_spec_is_searched_filtered_and_paged(browser, dev, home):
    paths = [{"method": "GET", "path": f"/items/n{number}"} for number in range(4000)]
    dev.push({**PROJECT, "spec.json": json.dumps(SPEC | {"endpoints": SPEC["endpoints"] + paths})})

    def found(**query):
        return [one.rpartition(":")[2] for one in browser.open(f"{home}/spec", **query).all("a", "title")]

    assert len(found()) == 50 and found(page=81) == ["GET /items/n3998", "GET /items/n3999", "users"]
    assert found(q="n3999") == ["GET /items/n3999"] and found(priority="SHOULD") == ["GET /users"]
    assert found(kind="entity") == found(q="nickname") == found(slice="users", kind="entity") == ["users"]
    second = browser.open(f"{home}/spec", q="items", page=2)
    assert "Page 2 of 80" in second.text and f"{home}/spec?page=3&q=items" in second.all("a", "href")
    assert [browser.open(f"{home}/spec", **one).status for one in ({"page": 0}, {"kind": "x"})] == [422, 422]


def test_a_node_shows_its_confidence_provenance_docs_and_gaps(browser, dev, home, pushed):
    dev.push({"layers/a.md": f"## Orders\n\n<!-- unwind: {ORDERS} -->\n\n[SHOULD] Few use it.\n"})
    page = browser.open(f"{home}/node", id=ORDERS)
    assert all(one in page.text for one in ("0.50", "orders.js:7", "in query", "Few use it.", "Why?"))
    assert f"{home}/docs/layers/a.md#doc-orders" in page.all("a", "href")
    assert "doc-orders" in browser.open(f"{home}/docs/layers/a.md").all("h3", "id")
    assert "nickname" in browser.open(f"{home}/node", id=f"{USER}.nickname").text
    for address in (
        "node?id=gone",
        "slices/gone",
        "docs/spec.json",
        "docs/..%2F..%2Funwind.db",
        "history/0",
        "x",
    ):
        assert "Not found" in browser.open(f"{home}/{address}").text


def test_gaps_are_filtered(browser, home, pushed):
    for query in ({}, {"slice": "orders"}, {"q": "WHY /orders"}, {"priority": "high", "status": "open"}):
        assert "Why?" in browser.open(f"{home}/gaps", **query).text
    for query in ({"slice": "users"}, {"q": "how"}, {"status": "answered"}, {"kind": "todo"}):
        assert "Nothing matches" in browser.open(f"{home}/gaps", **query).text


def test_conflicts_show_both_sides_with_overlaps_and_uncovered_ids(browser, dev, home, pushed):
    orders, users = SPEC["endpoints"]
    dev.push(fragment("orders", orders, users | {"auth": "none"}) | fragment("users", users))
    text = browser.open(f"{home}/conflicts").text
    assert re.search(r"disagree on auth .*saved Spec.* required .*slice orders.* none .*slice users", text)
    assert browser.open(f"{home}/conflicts", show="overlaps").all("a", "title") == [USERS]
    assert browser.open(f"{home}/conflicts", show="uncovered").all("a", "title") == [USER]


def test_a_commit_shows_its_author_and_its_own_changes(members, browser, dev, home):
    dev.push({"layers/a.md": "one\ntwo\n", "layers/b.md": "gone\n"})
    revision = members["tech-lead"].push({"layers/a.md": "one\nthree\n", "layers/b.md": None})["revision"]
    dev.push({"layers/a.md": "later\n"})
    text = browser.open(f"{home}/history/{revision}").text
    assert "tech-lead ·" in text and "later" not in text
    assert "a.mdchanged 11one 2-two 2+three" in text and "b.mddeleted 1-gone" in text


def test_a_reload_makes_no_second_token(browser, dev):
    def once_in(page):
        return next(own["value"] for _, own in page.elements if own.get("name") == "once")

    form = {"name": "reloaded", "once": once_in(browser.open("/tokens"))}
    first, again = browser.send("/tokens", **form), browser.send("/tokens", **form)
    assert (first.status, again.status) == (201, 409)
    assert "has made its token" in again.text and "uwt_" not in again.text
    assert [one["name"] for one in dev.json("GET", "/api/tokens")["tokens"]].count("reloaded") == 1
    assert browser.send("/tokens", name="next", once=once_in(first)).status == 201


def test_a_token_is_shown_once_and_can_be_revoked(server, browser, dev):
    page = browser.send("/tokens", name="laptop", scope="read", days="7", project=dev.project)
    (token,) = re.findall(r"uwt_\w+", page.text)
    me = server.client(token).json("GET", "/api/me")
    assert (me["scopes"], me["projects"]) == (["read"], [dev.project]) and me["expiresAt"]
    assert token not in browser.open("/tokens").text
    browser.send(f"/tokens/{me['tokenId']}/revoke")
    assert server.client(token).get("/api/me").status_code == 401
    refused = [
        browser.send("/tokens", **one)
        for one in ({}, {"name": "a", "days": "1e9"}, {"user": "admin", "name": "a"})
    ]
    assert [one.status for one in refused] == [422, 422, 403] and "Nothing was changed" in refused[0].text


def test_an_admin_manages_users_projects_and_members(server):
    admin = Browser(server, server.admin.token)

    def project():
        return server.admin.json("GET", "/api/projects/ledger")

    assert admin.send("/admin/users", name="auditor", email="").status == 303
    assert "already a user auditor" in admin.send("/admin/users", name="auditor").text
    assert admin.send("/admin/projects", name="Not a name").status == 422
    admin.send("/admin/projects", name="ledger")
    admin.send("/admin/projects/ledger/members", user="auditor")
    assert (project()["members"], project()["allowsQuotes"]) == (["admin", "auditor"], False)
    admin.send("/admin/projects/ledger/quotes", quotes="1")
    admin.send("/admin/projects/ledger/members/admin/remove")
    assert (project()["members"], project()["allowsQuotes"]) == (["auditor"], True)
    admin.send("/admin/users/auditor/delete")
    assert project()["members"] == []


@settings(max_examples=60)
@given(*[st.lists(st.sampled_from("abc"), max_size=25)] * 2)
def test_a_diff_in_pieces_turns_the_old_lines_into_the_new(old, new):
    lines = diffs.diff_of("\n".join(old).encode(), "\n".join(new).encode(), 100, piece=4).lines
    deleted = {one.before for one in lines if one.kind == "deleted"}
    made = [line for number, line in enumerate(old, 1) if number not in deleted]
    for one in lines:
        if one.kind == "added":
            made.insert(one.after - 1, one.text)
        elif one.kind == "same":
            assert old[one.before - 1] == new[one.after - 1] == one.text
    assert made == new


def test_a_schema_that_holds_itself_is_listed_once():
    tree = {"$ref": "#/schemas/Tree"}
    schemas = {"Tree": {"properties": {"twigs": {"type": "array", "items": tree}, "odd": 7}, "required": 1}}
    assert [one[:3] for one in fields_of(tree, schemas)[0]] == [
        ("", "twigs", "Tree[]"),
        ("", "odd", "unknown"),
    ]
