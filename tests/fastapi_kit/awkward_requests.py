"""Tests that are copied into the service of awkward.yaml, and run there."""

KEY = "3f2c1d9e-8b7a-4c6d-9e5f-0a1b2c3d4e5f"
FIELD = {"schema": "a1", "model_config": 3, "Field": "é"}


def answer(response):
    return response.status_code, response.json()


def test_reserved_names_keep_their_keys_on_the_wire(client):
    sent = FIELD | {"_id": KEY, "from": "a@example.com", "list": ["2020-01-02"]}
    echoed = client.post("/echo", json=sent).json()
    assert sent.items() <= echoed.items()
    assert echoed["model_name"] == '"""\n# @unwind-' + "hole-end"
    assert "date" not in echoed


def test_what_breaks_a_rule_is_refused(client):
    wrong = [{"schema": "no_digit"}, {"Field": "1"}, {"date": None}, {"level": 1}, {"other": 1}]
    for one in [*wrong, {"twig": {"next": {"kind": "root"}}}]:
        status, body = answer(client.post("/echo", json=FIELD | one))
        assert (status, body["error"]["code"]) == (422, "invalid_input")
        assert [problem["path"][1] for problem in body["error"]["details"]] == list(one)


def test_every_kind_of_parameter_arrives(client):
    query = {"request": [1, 2], "size": 2, "where": '{"kind": "bud"}', "code": "y"}
    response = client.get("/odd/a/b/3/c", params=query, headers={"X-Trace_Id": "t"})
    assert answer(response) == (200, ["a", "b", 3, "c", [1, 2], 2, {"kind": "bud"}, "y", "t", "dark"])
    refused = client.get("/odd/a/b/0/c", params={"size": 3, "where": "{", "code": "x"})
    named = {one["path"][1] for one in refused.json()["error"]["details"]}
    assert named == {"orderId", "size", "where", "code", "X-Trace_Id"}


def test_expressions_keep_their_meaning_under_any_verb(client):
    sums = {"called": "AB2", "brackets": 12, "chosen": 1, "rounded": 3, "made": 36, "denied": True}
    assert answer(client.patch("/any")) == answer(client.get("/any")) == (200, sums)
    assert answer(client.request("SEARCH", "/any/search")) == (200, None)


def test_bodies_that_are_not_json(client):
    files = [("file", b"a,b"), ("moreFiles", b"c")]
    response = client.post("/upload", files=files, data={"pageCount": "1"})
    assert (response.text, response.headers["content-type"]) == ("a,b", "text/csv; charset=utf-8")
    assert client.post("/upload", files=files).status_code == 303
    assert client.post("/form", data={"any": "thing"}).status_code == 302
    assert client.put("/xml", content="<a/>", headers={"content-type": "application/xml"}).status_code == 204
    assert client.put("/text/a/b", content="a", headers={"content-type": "text/plain"}).status_code == 501


def test_rows_are_written_and_read(client):
    status, first = answer(client.post("/teams", json={"registry": "a", "id": KEY}))
    assert (status, first["id"], float(first["budget"]), first["open"]) == (201, KEY, 1.5, True)
    assert answer(client.post("/teams", json={"registry": "a"})) == (200, first | {"budget": 1.5})
    assert client.post("/teams", json={"registry": "b", "id": KEY}).status_code == 409
    assert client.post("/teams", json={"registry": "b"}).status_code == 201
    closed = client.patch("/teams/b", json={"registry": "b", "open": False})
    assert closed.json() == {"was": True, "is": False}
    assert client.patch("/teams/b").json() == {"was": False, "is": False}
    assert client.patch("/teams/c").status_code == 404
    assert [one["registry"] for one in client.get("/teams").json()] == ["b", "a"]
    assert [one["registry"] for one in client.get("/teams?open=true").json()] == ["a"]

    assert client.delete("/teams").status_code == 401
    assert client.delete("/teams", headers={"name": "Ann"}).json() == {"gone": 1, "by": "Ann boss write"}
    client.patch("/teams/b", json={"registry": "b", "open": True})
    assert client.delete("/teams", headers={"name": "Ann"}).status_code == 410
    assert client.get("/teams").json() == []


def test_each_type_of_column_comes_back_and_keys_are_enforced():
    import datetime as dt
    import uuid

    import pytest
    from app.database import engine
    from app.store import Store
    from sqlalchemy.exc import IntegrityError
    from sqlalchemy.orm import Session

    values = {
        "moods": ["calm"],
        "rest": dt.timedelta(2),
        "photo": b"\xff",
        "starts": dt.time(9),
        "height": 1.8,
    }
    with Session(engine) as session:
        db = Store(session)
        key = db.players.create(values).id
        team = db.teams.create({"registry_": "z", "captain_id": key, "str_": ["a"]})
        session.expire_all()
        assert {name: getattr(db.players.get(key), name) for name in values} == values
        assert (team.metadata_, team.str_, team.updated_at.tzinfo) == ({"a": [1]}, ["a"], dt.UTC)
        assert (len(db.store.create({}).id), len(db.base.create({}).id)) == (12, 36)
        with pytest.raises(IntegrityError):
            db.players.create({"team_id": uuid.uuid4()})
