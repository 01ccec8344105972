import itertools
import json
import uuid
from datetime import datetime, timedelta

import pytest

from tests.parity.services import goldens, observe, parity, write_scenarios

ORDER = """
    id: order
    record: true
    steps:
      - when: {http: {method: POST, path: /products, json: {name: "tea-${unique}", from: "2020-01-02"}}}
        capture: {product: $.id}
      - when: {http: {method: POST, path: /orders, json: {productId: "${product}", quantity: 1}}}
        capture: {order: $.id}
      - when: {http: {path: "/orders/${order}"}}
      - when: {http: {path: /orders}}
        scrub: {shared: $}
"""
ONE = "{id: one, record: true, when: {http: {path: /a}}}"


def shop(first, change=lambda order: order):
    """With a `first` of 1, the ids of a product, an order and a clerk are all the same as a quantity."""
    ids = {"/products": itertools.count(first), "/orders": itertools.count(first**2)}
    now, orders = datetime(2021, 1, 1) + timedelta(days=first), []

    def answer(asked):
        if asked.method == "GET":
            others = [orders[0] | {"id": 0, "productId": 0, "quantity": n} for n in range(first)]
            return 200, others + orders if asked.path == "/orders" else orders[0]
        row = asked.json | {"id": next(ids[asked.path]), "clerk_id": first**3, "at": now.isoformat()}
        if asked.path == "/orders":
            row = change(row | {"ref": str(uuid.uuid4()), "note": f"see /products/{row['productId']}"})
            orders.append(row)
        return 201, row, {"location": f"{asked.path}/{row['id']}"}

    return answer


def test_another_run_with_other_ids_times_and_rows_is_the_same(root):
    write_scenarios(root, a=ORDER)
    assert observe(root, shop(1)).code == 0
    made, _, read, _ = goldens(root)["order"]
    assert made["headers"]["location"] == "/products/${any.integer}"
    assert (made["json"]["name"], made["json"]["from"]) == ("tea-${unique}", "2020-01-02")
    assert read["json"] == {
        "productId": "${product}",
        "quantity": 1,
        "id": "${order}",
        "clerk_id": "${any.integer}",
        "at": "${any.time}",
        "ref": "${any.uuid}",
        "note": "see /products/${product}",
    }
    assert parity(root, shop(3), "--json").verdicts == {"order": "passed"}
    assert "0 goldens written" in observe(root, shop(1)).text


@pytest.mark.parametrize(
    "change",
    [{"productId": 99}, {"quantity": 2}, {"at": 1600000000}, {"ref": "r1"}, {"clerk_id": None}, {"extra": 0}],
    ids=str,
)
def test_scrubbing_hides_no_change(root, change):
    write_scenarios(root, a=ORDER)
    observe(root, shop(1))
    ran = parity(root, shop(3, lambda order: order | change), "--json")
    assert [subject for subject, _, _ in ran.differences] == [f"$.{key}" for key in change]


def test_no_credential_is_stored(root, monkeypatch):
    monkeypatch.setenv("KEY", "key from outside")
    secrets = [
        "key from outside",
        "hunter2",
        "cookie-value-123",
        "issued",
        "eyJhbGciOiJI.eyJzdWIi.c2ln",
        "ticket-1",
    ]
    scenario = """
        id: s
        record: true
        scrub: {tokens: ticket}
        steps:
          - when: {http: {method: PUT, path: /a, headers: {Shop: "${env.KEY}"}, json: {password: hunter2}}}
            capture: {pass: $.handle}
          - when: {http: {path: /a, bearer: "${pass}"}}
    """
    write_scenarios(root, a=scenario, parity="headers: [set-cookie, x-auth-token]")
    (root / "docs/unwind/spec.yaml").write_text("endpoints: [{method: ANY, path: /a}]")
    body = {
        "echo": f"Got {secrets[0]} and hunter2",
        "handle": "issued",
        "url": f"/x?t={secrets[4]}",
        "sessions": {secrets[2]: 1},
        "ticket": "ticket-1",
        "otp": 654321,
        "tokenType": "bearer",
    }
    headers = {"set-cookie": f"sid={secrets[2]}", "x-auth-token": "header-value"}
    assert observe(root, lambda _: (200, body, headers)).code == 0
    written = [*root.glob("docs/unwind/spec.*"), *root.rglob("*.json")]
    stored = "".join(one.read_text() for one in written)
    assert [one for one in (*secrets, "654321", "header-value") if one in stored] == []
    assert goldens(root)["s"][0]["json"]["tokenType"] == "bearer"
    assert parity(root, lambda _: (200, body, headers)).code == 0


@pytest.mark.parametrize(
    ("scrub", "old", "new"),
    [
        ("unordered: $.a", [1, {"b": 2}], [{"b": 2}, 1]),
        ("ids: a", 5, "x"),
        ("ids: a", [5, 6], [7, 8]),
        ("times: a", "yesterday", 12),
        ("tokens: a", "x", "y"),
        ("ignore: b", {"c": 1}, {"b": 1, "c": 1}),
        ("shapes: a", {"n": 1, "rows": [{"b": 1}]}, {"n": 2.5, "rows": [{"b": None}, {"b": "x"}]}),
    ],
)
def test_a_scrubber_needs_no_new_golden(root, scrub, old, new):
    write_scenarios(root, a=ONE)
    observe(root, lambda _: (200, {"a": old}))
    assert parity(root, lambda _: (200, {"a": new})).code == 1
    write_scenarios(root, parity=f"scrub: {{{scrub}}}")
    assert parity(root, lambda _: (200, {"a": new})).code == 0
    assert parity(root, lambda _: (200, {})).code == 1


def test_what_is_kept_or_looks_like_a_pattern_is_compared_as_it_is(root):
    write_scenarios(root, a=ONE, parity="scrub: {keep: id}")
    body = {"id": 1, "text": "${any} $${unique}", "query": {"$each": 1}}
    observe(root, lambda _: (200, body))
    assert parity(root, lambda _: (200, body)).code == 0
    ran = parity(root, lambda _: (200, {"id": 2, "text": "x", "query": [1]}), "--json")
    assert [subject for subject, _, _ in ran.differences] == ["$.id", "$.text", "$.query"]


def test_plain_text_is_compared_and_of_a_page_only_its_type(root):
    write_scenarios(root, a=ONE)
    for kind, verdict in (("text/plain", 1), ("text/html", 0)):
        observe(root, {"GET /a": (200, b"one", {"content-type": kind})})
        assert (
            parity(root, {"GET /a": (200, b"two", {"content-type": f"{kind}; charset=utf-8"})}).code
            == verdict
        )
    assert parity(root, {"GET /a": (200, b"one")}).code == 1


def test_an_error_leaves_the_golden_and_a_changed_request_outdates_it(root):
    write_scenarios(root, a=ONE)
    observe(root, lambda _: (200, 1))
    before = goldens(root)
    assert observe(root, lambda _: (503, {})).code == observe(root, lambda _: None).code == 2
    assert goldens(root) == before
    write_scenarios(root, a=ONE.replace("/a", "/b"))
    ran = parity(root, lambda _: (200, 1))
    assert (ran.code, "changed since it was observed" in ran.text) == (2, True)


def test_the_mapping_restates_requests_and_answers(root):
    scenarios = """
        - id: made
          record: true
          steps:
            - when: {http: {method: POST, path: "/api/a?dryRun=1", json: {unitPrice: 1, EUR: {oldName: 2}}}}
              capture: {price: $.unitPrice}
        - {id: bad, record: true, when: {http: {path: /api/bad}}}
        - {id: gone, record: true, when: {http: {path: /api/gone}}}
    """
    mapping = """
        mapping:
          statuses: {400: 422}
          casing: snake
          fields: {oldName: label}
          paths: {/api: /v2}
          errors:
            - {status: 404, json: {error: {message: "${legacy.error}"}}}
            - {json: {error: {code: "${any.string}"}}}
    """
    write_scenarios(root, a=scenarios, parity=mapping)
    errors = {"/api/bad": (400, {"issues": []}), "/api/gone": (404, {"error": "Gone"})}

    def legacy(asked):
        return errors.get(asked.path) or (201, asked.json | {"query": asked.query})

    def rebuild(words):
        own = {"/v2/bad": (422, {"error": {"code": "x"}}), "/v2/gone": (404, {"error": {"message": words}})}
        made = {"unit_price": 1, "EUR": {"label": 2}}
        return lambda one: own.get(one.path) or (201 + (one.json != made), made | {"query": one.query})

    observe(root, legacy)
    assert parity(root, rebuild("Gone")).code == 0
    assert parity(root, rebuild("Lost"), "--json").differences == [("$.error.message", "Gone", "Lost")]
    assert parity(root, legacy, "--no-mapping").code == 0


def test_a_golden_of_a_later_format_is_refused(root):
    write_scenarios(root, a=ONE)
    observe(root, lambda _: (200, 1))
    (file,) = root.rglob("goldens/*.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"formatVersion": 2}))
    assert f"{file.name}:1: it has the format 2" in parity(root, {}).notes
