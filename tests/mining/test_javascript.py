import pytest

from tests.mining.projects import NODE, expected, mined, sent

SUPERTEST = """
    const request = require("supertest");
    const app = require("../app");
    describe("items", () => {
      let token, id;
      const name = `tea-${Date.now()}`;
      beforeAll(async () => {
        const { body } = await request(app).post("/login").type("form").send({ password: "hunter2" });
        token = body.token;
      });
      it("creates", async () => {
        const res = await request(app).post("/items").set("Authorization", `Bearer ${token}`)
          .send({ name }).expect("Content-Type", /json/).expect(201);
        expect(res.body).toEqual({ id: expect.any(Number), name });
        id = res.body.id;
      });
      it("reads", () => request(app).get(`/items/${id}`).query({ full: 1 }).expect(200)
        .expect(({ body }) => { expect(body.tags).toHaveLength(2); expect(body.price).toBeGreaterThan(3); }));
      it.each([["a", 400], ["b", 404]])("refuses", (q, n) => request(app).get(`/items?q=${q}`).expect(n));
      it.skip("is skipped", () => request(app).get("/items").expect(200));
      it("denies", async () => { expect((await request(app).get("/items")).status).not.toBe(500); });
      it("doubts", async () => {
        const res = await request(app).get("/items").expect(200);
        if (res.body.more) expect(res.body.next).toBe(2);
      });
      it("mocks", () => { jest.spyOn(app, "x"); return request(app).get("/items").expect(500); });
      it("strays", () => request("https://example.org").get("/items").expect(200));
      it("withholds cookies", async () => {
        await request.agent(app).post("/login").expect(200);
        await request(app).get("/items").expect(401);
      });
    });
"""
OTHERS = """
    import { test } from "node:test";
    import assert from "node:assert";
    import app from "../app.js";
    test("inject", async () => {
      const type = "a", payload = { a: { type: "object" }, type };
      const login = await app.inject({ method: "POST", url: "/login", payload });
      const res = await app.inject({ url: "/items", cookies: { sid: login.cookies[0].value } });
      assert.strictEqual(res.statusCode, 200);
      assert.deepStrictEqual(JSON.parse(res.payload), { items: [], at: now() });
    });
    test("request", async () => {
      const headers = { "Content-Type": "application/json" };
      const body = JSON.stringify({ a: "${b}" });
      const res = await app.request("/items", { method: "POST", headers, body });
      assert.ok(res.ok);
      assert.equal((await res.json()).rows[0].a, 1);
      assert.equal(res.headers.get("Location"), "/items/1");
    });
"""


@pytest.fixture(scope="module")
def tests(tmp_path_factory):
    files = {"test/items.test.js": SUPERTEST, "test/others.test.js": OTHERS}
    return mined(tmp_path_factory.mktemp("node"), NODE | files)


def test_hooks_become_steps_and_answers_become_variables(tests):
    creates = tests["items creates"]
    assert (creates["source"], creates["origin"]) == ("legacy-test", "test/items.test.js:10")
    assert creates["covers"] == ["endpoint:app.js:POST /items"]
    assert sent(creates) == [
        {"method": "POST", "path": "/login", "form": {"password": "${env.TEST_PASSWORD}"}},
        {"method": "POST", "path": "/items", "bearer": "${token}", "json": {"name": "tea-${uniqueNumber}"}},
    ]
    assert creates["steps"][0]["capture"] == {"token": "$.token"}
    assert expected(creates)[1] == {
        "status": [201],
        "headers": {"content-type": "${any}json${any}"},
        "json": {"id": "${any.number}", "name": "tea-${uniqueNumber}"},
        "exact": True,
    }


def test_an_earlier_test_is_included_only_where_its_answer_is_used(tests):
    assert [one["path"] for one in sent(tests["items reads"])] == ["/login", "/items", "/items/${id}"]
    assert sent(tests["items refuses 2"])[1:] == [{"method": "GET", "path": "/items", "query": {"q": "b"}}]
    assert expected(tests["items refuses 2"])[-1] == {"status": [404]}


def test_what_no_pattern_says_is_left_out_and_reported(tests):
    assert expected(tests["items reads"])[-1] == {"status": [200], "json": {"tags": {"$length": 2}}}
    assert tests["items reads"]["assertionsLeftOut"] == ["test/items.test.js:17"]
    assert expected(tests["items doubts"])[-1] == {"status": [200]}
    assert tests["items denies"]["reasons"] == ["asserts nothing that is understood"]
    assert "items is skipped" not in tests


def test_set_up_that_cannot_be_carried_over_is_named(tests):
    assert tests["items mocks"]["given"] == {
        "setup": ["replaces a part of the service with jest.spyOn (test/items.test.js:25)"]
    }
    assert tests["items strays"]["state"] == "not-mined"
    assert "cookies of two clients" in tests["items withholds cookies"]["reasons"][0]


def test_fastify_inject(tests):
    assert sent(tests["inject"])[1] == {"method": "GET", "path": "/items"}
    assert expected(tests["inject"])[1] == {"status": [200], "json": {"items": [], "at": "${ignored}"}}


def test_hono_request(tests):
    assert sent(tests["request"]) == [{"method": "POST", "path": "/items", "json": {"a": "${$}{b}"}}]
    assert expected(tests["request"]) == [
        {"status": ["2XX"], "headers": {"location": "/items/1"}, "json": {"rows": {"$contains": [{"a": 1}]}}}
    ]
