import pytest

from tests.mining.projects import PYTHON, expected, mined, sent

CONFTEST = """
    import pytest
    from app import app

    @pytest.fixture
    def client():
        with app.test_client() as client:
            yield client
        app.delete_everything()

    @pytest.fixture
    def headers(client):
        token = client.post("/login", data={"remember": True}).get_json()["access_token"]
        return {"Authorization": f"Token {token}", "X-Tenant": "a"}
"""
PYTEST = """
    import base64, pytest, uuid
    from fastapi.testclient import TestClient
    from flask import url_for
    from app import app, save_item

    def test_fixtures(client, headers):
        made = client.post("/items", json={"key": str(uuid.uuid4())}, headers=headers)
        assert 200 <= made.status_code < 300
        read = client.get(url_for("item", id=made.json["id"]))
        assert read.json["id"] == made.json["id"]
        assert "owner" not in read.json

    @pytest.mark.parametrize("page,status", [(0, 400), (1, 200)])
    def test_pages(client, page, status):
        assert client.get("/items", query_string={"page": page}).status_code == status

    def test_stored(client):
        item = save_item("tea")
        assert client.get(f"/items/{item.id}").status_code == 200

    def test_starlette():
        proof = base64.b64encode(b"ann:hunter2").decode()
        r = TestClient(app).get("/items", params={"all": True}, headers={"Authorization": f"Basic {proof}"})
        assert r.status_code in (200, 206)
        assert len(r.json()) == 1 and r.json()[0]["name"] == "tea"

    def test_changed(client):
        body = client.get("/items/1").json
        del body["created"]
        assert body == {"tags": ["b", "a"]}
        body["tags"].sort()
        assert body["tags"] == ["a", "b"]
        assert "a" in body["tags"]

    def test_endless(client):
        assert client.get("/items").status_code == 200
        while True:
            client.get("/items")
"""
UNITTEST = """
    from django.test import TestCase
    from rest_framework import status
    from rest_framework.test import APITestCase

    class Api(APITestCase):
        def setUp(self):
            self.client.credentials(HTTP_X_API_KEY="abc")

        def test_create(self):
            response = self.client.post("/items", {"name": "tea"}, format="json")
            self.assertEqual(response.status_code, status.HTTP_201_CREATED)
            self.assertEqual(response.data["name"], "tea")

    class Pages(TestCase):
        def test_list(self):
            self.client.force_login(self.user)
            self.assertContains(self.client.get("/items", {"q": "tea"}), "Tea")
"""


@pytest.fixture(scope="module")
def tests(tmp_path_factory):
    files = {"conftest.py": CONFTEST, "tests/test_items.py": PYTEST, "tests/test_cases.py": UNITTEST}
    return mined(tmp_path_factory.mktemp("python"), PYTHON | files)


def test_fixtures_and_route_names(tests):
    test = tests["test_fixtures"]
    headers = {"x-tenant": "a", "authorization": "Token ${accessToken}"}
    assert test["state"] == "runnable"
    assert sent(test) == [
        {"method": "POST", "path": "/login", "form": {"remember": "True"}},
        {"method": "POST", "path": "/items", "headers": headers, "json": {"key": "${uniqueUuid}"}},
        {"method": "GET", "path": "/items/${id}"},
    ]
    assert expected(test) == [None, {"status": ["2XX"]}, {"json": {"id": "${id}", "owner": "${absent}"}}]


def test_each_case_is_a_scenario(tests):
    cases = [tests["test_pages 1"], tests["test_pages 2"]]
    assert [(sent(one)[0]["query"], expected(one)[0]["status"]) for one in cases] == [
        ({"page": 0}, [400]),
        ({"page": 1}, [200]),
    ]


def test_data_that_is_stored_directly_keeps_it_from_running(tests):
    assert tests["test_stored"]["state"] == "not-runnable"
    assert tests["test_stored"]["reasons"] == [
        "prepares data with save_item (tests/test_items.py:18)",
        "computes the value of saveItemId (tests/test_items.py:19)",
    ]
    assert "too long" in tests["test_endless"]["reasons"][0]


def test_an_answer_that_the_test_changed_is_not_the_services(tests):
    assert expected(tests["test_changed"]) == [{"json": {"tags": ["b", "a"]}}]
    assert len(tests["test_changed"]["assertionsLeftOut"]) == 2


def test_starlette(tests):
    basic = {"user": "ann", "password": "${env.TEST_PASSWORD}"}
    assert sent(tests["test_starlette"]) == [
        {"method": "GET", "path": "/items", "query": {"all": True}, "basic": basic, "follow": True}
    ]
    assert expected(tests["test_starlette"]) == [{"status": [200, 206], "json": [{"name": "tea"}]}]


def test_django_and_drf(tests):
    create, listing = tests["Api.test_create"], tests["Pages.test_list"]
    headers = {"x-api-key": "${env.TEST_X_API_KEY}"}
    assert sent(create) == [{"method": "POST", "path": "/items", "headers": headers, "json": {"name": "tea"}}]
    assert expected(create) == [{"status": [201], "json": {"name": "tea"}}]
    assert (listing["steps"][0]["as"], sent(listing)[0]["query"]) == ("user", {"q": "tea"})
    assert expected(listing) == [{"status": [200], "text": "${any}Tea${any}"}]
    assert listing["reasons"] == ["needs the identity user in parity.yaml"]
