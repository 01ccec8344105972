"""The design that kits build: names, models, tables, routes and gaps."""

import re

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from unwind_analysis.saved.completing import complete
from unwind_model.spec import Spec
from unwind_play.design.building import design_of
from unwind_play.design.names import Namespace
from unwind_play.design.selecting import DesignError


def design(written, *arguments):
    return design_of(Spec.model_validate(complete(yaml.safe_load(written))), *arguments)


@given(st.lists(st.text() | st.sampled_from(["class", "Class", "a_b", "aB", "ab", "../x", "1", "nul"])))
def test_any_text_gives_a_safe_name_of_its_own(texts):
    names = list(map(Namespace("field", {"class"}).add, texts))
    assert len({one.pascal.lower() for one in names}) == len(texts)
    assert all(re.fullmatch(r"(?!class$|nul$)[a-z][a-z0-9_]*", one.snake) for one in names)


def test_a_table_follows_the_one_that_it_refers_to_and_an_unknown_type_is_a_gap():
    users, orders = design("""
        entities:
          - table: orders
            fields: [{name: userId, type: ref(users)}, {name: extra}, {name: old, priority: DONT}]
          - {table: users, fields: [{name: id, type: uuid, pk: true}]}
    """).tables
    key, user, extra = orders.columns
    assert (key.generated, users.key[0].generated) == ("autoincrement", "uuid")
    assert (user.type, user.reference.table, user.gap) == ("uuid", users.name, None)
    assert (extra.gap.id, extra.gap.nodes) == ("table::orders#extra", ("table::orders",))


def test_every_object_is_a_named_model_after_those_that_it_needs():
    found = design("""
        schemas:
          Tree: {properties: {children: {type: array, items: {$ref: "#/schemas/Tree"}}, tag: {}}}
          Unused: {properties: {a: {type: string}}}
        endpoints:
          - method: post
            path: /trees
            request:
              allOf:
                - {properties: {top: {anyOf: [{$ref: "#/schemas/Tree"}, {type: "null"}]}}, required: [top]}
                - {properties: {kind: {enum: [oak, elm], default: fir}}}
    """)
    tree, request = found.models
    assert [(one.name.pascal, one.is_recursive) for one in found.models] == [
        ("Tree", True),
        ("CreateTreesRequest", False),
    ]
    kind, top = request.properties
    assert (top.shape.model, top.shape.is_nullable, top.is_required) == (tree.name, True, True)
    assert (kind.shape.values, kind.has_default) == (("oak", "elm"), False)
    assert tree.properties[1].gap.nodes == ("endpoint::POST /trees",)


def test_a_fixed_segment_comes_first_and_what_is_not_known_to_be_open_is_guarded():
    found = design("""
        endpoints:
          - {method: get, path: "/api/users/{id}", auth: unknown}
          - {method: get, path: /api/users/me, guards: [{name: "login(…)", auth: required, roles: [admin]}]}
          - {method: get, path: /api/users}
          - {method: delete, path: /api/users, priority: DONT}
    """)
    assert [(one.name.snake, [check.guard.title for check in one.checks]) for one in found.routes] == [
        ("get_users", []),
        ("get_users_me", ["login"]),
        ("get_users_by_id", ["authenticate"]),
    ]
    assert found.guards[1].gap.nodes == ("endpoint::GET /api/users/me",)


def test_one_of_several_services_must_be_chosen():
    written = """
        services: [{name: a, root: a}, {name: b, root: b}]
        endpoints: [{method: get, path: /a, service: a}, {method: get, path: /b, service: b}]
        operations: [{id: "operation:a/tax.py:rate"}, {id: "operation:b/tax.py:due", parameters: [sum]}]
    """
    with pytest.raises(DesignError, match="choose one with --service: a, b"):
        design(written)
    assert [one.id for one in design(written, "b").gaps] == ["endpoint::GET /b", "operation:b/tax.py:due"]


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("endpoints: [{method: GET, path: /a, id: x}, {method: GET, path: /b, id: x}]", "have the id x"),
        ("endpoints: [{method: 'A B', resolution: static, path: /a}]", "should be one verb"),
        ("schemas: {a: {items: {properties: [b]}}}", "schemas.a.items.properties should be a mapping"),
        ("schemas: {a: {anyOf: [{type: [string, null]}]}}", "a.anyOf.0.type should be a name"),
        ("endpoints: [{method: GET, path: '/a|b'}]", r"has '\|'; mend it"),
        ("schemas: {a: {default: .inf}}", "not finite"),
        ('entities: [{table: "a\\0"}]', "which no migration can hold"),
    ],
)
def test_what_no_kit_could_build_is_refused_by_name(written, message):
    with pytest.raises(DesignError, match=message):
        design(written)


def test_an_all_of_that_leads_back_to_itself_is_one_recursive_model():
    models = design("""
        endpoints: [{method: POST, path: /a, request: {$ref: "#/schemas/Node"}}]
        schemas:
          Node:
            properties:
              left: &more {allOf: [{$ref: "#/schemas/Node"}, {properties: {depth: {type: integer}}}]}
              right: *more
              rows: {$ref: "#/schemas/Rows"}
          Rows: {type: array, items: {allOf: [{$ref: "#/schemas/Rows"}, {maxItems: 2}]}}
    """).models
    assert [(one.name.pascal, one.is_recursive) for one in models] == [("NodeLeft", True), ("Node", False)]
