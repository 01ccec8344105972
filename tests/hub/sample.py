"""The artifacts of a very small project."""

import json

ORDERS, USERS = "endpoint:orders.js:GET /orders", "endpoint:users.js:GET /users"
USER = "table:users.js:users"

SPEC = {
    "schemaVersion": "1.0",
    "endpoints": [
        {
            "id": ORDERS,
            "method": "GET",
            "path": "/orders",
            "parameters": [{"name": "user", "in": "query"}],
            "confidence": 0.5,
            "provenance": [{"file": "orders.js", "line": 7}],
        },
        {"id": USERS, "method": "GET", "path": "/users", "priority": "SHOULD", "auth": "required"},
    ],
    "entities": [{"id": USER, "name": "User", "table": "users", "fields": [{"name": "nickname"}]}],
}
_GAP = {"id": "g1", "kind": "rule", "priority": "high", "question": "Why?", "nodes": [ORDERS]}

PROJECT = {
    "spec.json": json.dumps(SPEC),
    "slices/orders/slice.json": json.dumps({"members": [ORDERS]}),
    "slices/users/slice.json": json.dumps({"members": [USERS, USER]}),
    "gaps/register.json": json.dumps({"gaps": [_GAP]}),
    "layers/api.md": f"## GET /orders [MUST] <!-- unwind: {ORDERS} -->\n\nThe front page lists them.\n",
}


def fragment(slice_id, *endpoints):
    return {f"slices/{slice_id}/spec.fragment.json": json.dumps({"endpoints": endpoints})}
