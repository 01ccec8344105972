"""The example shop really writes the tables that its flows say, in their order, and gives their status."""

import json
import subprocess

from tests.flow_text import flows_of
from tests.support import ORACLES, SHOP

# For each endpoint: a role and a body with which it succeeds. An order must be made before it is read.
REQUESTS = {
    "GET /health": (None, None),
    "POST /api/products": ("admin", {"name": "Cup", "priceCents": 900}),
    "GET /api/products": (None, None),
    "GET /api/products/{id}": (None, None),
    "POST /api/orders": ("customer", {"productId": 1}),
    "GET /api/orders": ("customer", None),
    "GET /api/orders/{id}": ("customer", None),
    "POST /api/orders/{id}/pay": ("customer", {"method": "card"}),
}
VERBS = {None: "select", "create": "insert", "update": "update", "delete": "delete"}


def test_each_flow_has_the_status_and_the_statements_of_a_successful_request():
    sent = [[*title.replace("{id}", "1").split(), *given] for title, given in REQUESTS.items()]
    command = ["node", "--import", "tsx", ORACLES / "logged_shop.mjs", json.dumps(sent)]
    done = subprocess.run(command, cwd=SHOP, capture_output=True, check=True, timeout=60)
    observed = dict(zip(REQUESTS, json.loads(done.stdout), strict=True))

    told = {
        flow.title: {
            "statuses": [int(one.status) for one in flow.walk() if (one.status or "").startswith("2")],
            "statements": [[VERBS[one.action], one.table] for one in flow.walk() if one.table],
        }
        for flow in flows_of(SHOP)
    }
    assert told == observed
    assert told["POST /api/orders"]["statements"] == [["select", "products"], ["insert", "orders"]]
