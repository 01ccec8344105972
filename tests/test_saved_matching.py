"""Recognising the nodes of a saved Spec in a later scan."""

import pytest

from unwind_analysis.saved.matching import match_endpoints, match_entities
from unwind_model.spec import Endpoint, Entity, EntityField, Handler


def endpoints(listed):
    """Each is `SERVICE FILE METHOD PATH [HANDLER]`."""
    found = []
    for line in listed.split(", "):
        service, file, method, path, *name = line.split()
        handler = Handler(name=name[0], file=file) if name else None
        identity, service = f"endpoint:{file}:{method} {path}", service.strip("-") or None
        found.append(Endpoint(id=identity, service=service, method=method, path=path, handler=handler))
    return found


def entities(listed):
    """Each is `FILE NAME TABLE [FIELD…]`."""
    return [
        Entity(
            id=f"table:{file}:{table}", name=name, table=table, fields=[EntityField(name=f) for f in fields]
        )
        for file, name, table, *fields in map(str.split, listed.split(", "))
    ]


def partners(match, old, new):
    paired = {id(first): second for first, second in match(old, new).pairs}
    return "".join(next((str(n) for n, o in enumerate(new) if o is paired.get(id(one))), "-") for one in old)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("s a GET /x/{id}", "s b GET /x/{key}/", "0"),
        ("s a GET /api/x, s a GET /api/y", "t b GET /v2/y, t b GET /v2/x", "10"),
        ("s a GET /x list", "s a GET /all list", "0"),
        ("s a PUT /x edit", "s a PATCH /x edit", "0"),
        ("s a GET /orders, s a GET /orders/{id}", "s a GET /sales/{id}, s a GET /sales", "10"),
        ("s a GET /x/y, s a PUT /x/y", "s b GET /shop/x/y, s b PUT /shop/x/y", "01"),
        ("s a GET /up, t b GET /up", "u b GET /up, v a GET /up", "10"),
        ("- a GET /x", "s b GET /x", "0"),
        # Strangers, and ties.
        ("s a GET /users/{id}", "s a GET /posts/{id}", "-"),
        ("s a GET /users, s a GET /users/{id}", "s b GET /posts, s b GET /posts/{id}", "--"),
        ("s a GET /users a, s a PUT /users b", "s a GET /posts c, s a PUT /posts d", "--"),
        ("s a GET /users/{id}/notes", "s a GET /posts/{id}/notes", "-"),
        ("s a GET /users", "s b GET /admin/users", "-"),
        ("s a GET /x page, s a GET /y page", "s a GET /x page, s a GET /z page", "0-"),
        ("s a GET /api/x list", "s a GET /v1/x list, s a GET /v2/x list", "-"),
        ("s a GET /x", "s b GET /x, s c GET /x", "-"),
        ("- a GET /x", "s b GET /x, t c GET /x", "-"),
        ("s a GET /up, s a GET /x, t b GET /y", "s a GET /x, t b GET /y, t b GET /up", "-01"),
    ],
)
def test_endpoints(old, new, expected):
    assert partners(match_endpoints, endpoints(old), endpoints(new)) == expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("a Order orders", "b Sale orders", "0"),
        ("a Order orders", "b Order sales", "0"),
        ("a Order orders id total", "a Sale sales id total", "0"),
        ("a Order orders x y z", "b Sale sales x y z", "0"),
        ("a Tag tags id name", "b Role roles id name", "-"),
        ("a User users", "b User users, c User users", "-"),
    ],
)
def test_entities(old, new, expected):
    assert partners(match_entities, entities(old), entities(new)) == expected


def test_an_alias_settles_what_the_code_cannot():
    old, new = endpoints("s a GET /users"), endpoints("s b GET /people")
    assert match_endpoints([old[0].model_copy(update={"aliases": [new[0].id]})], new).pairs
