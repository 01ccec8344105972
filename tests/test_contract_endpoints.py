import subprocess
import sys
from pathlib import Path

import pytest

from unwind_analysis.saved.reading import read_saved, read_saved_file
from unwind_analysis.text import Text
from unwind_play.contracts.bindings import bindings_of
from unwind_play.design.building import design_of
from unwind_play.design.selecting import DesignError
from unwind_play.parity.scope import Scope

EXAMPLES = Path(__file__).parents[1] / "examples" / "contracts"
ORDERS = """
schemaVersion: "1.0"
entities:
  - name: Order
    fields:
      - {name: id, type: int, pk: true}
      - {name: code, type: string, unique: true}
      - {name: total, type: int}
      - {name: apiKey, type: string}
      - {name: state, type: "enum(new, paid)"}
    lifecycles:
      - field: state
        states: [new, paid]
        initial: new
        transitions: [{action: pay, sources: [new], target: paid}]
"""


def design_for(rest):
    return design_of(read_saved("spec.yaml", Text.of(ORDERS + rest)).spec)


def addresses(design):
    return {
        one.operation.name: f"{one.route.method} {one.route.path} {one.route.status}"
        for one in bindings_of(design)
    }


def test_the_examples_get_their_addresses():
    design = design_of(read_saved_file(EXAMPLES / "shortener.yaml").spec)
    assert addresses(design).items() >= {
        ("shorten", "POST /links 201"),
        ("getLink", "GET /links/{code} 200"),
        ("listLinks", "GET /links 200"),
        ("visit", "POST /links/{code}/visit 200"),
        ("updateLink", "PATCH /links/{code} 200"),
        ("deleteLink", "DELETE /links/{code} 204"),
    }
    assert not design.operations
    spec = read_saved_file(EXAMPLES / "todo.yaml").spec
    assert addresses(design_of(spec)).items() >= {
        ("replaceProject", "PUT /projects/{id} 200"),
        ("start", "POST /todos/{id}/start 200"),
        ("archiveTodos", "POST /todos/archive 200"),
    }
    assert "endpoint::POST /todos/archive" in Scope.of(spec, None).must


def test_no_two_operations_share_an_address():
    design = design_for("""
operations:
  - {name: importOrder, entity: Order, action: create, input: [code]}
  - {name: createOrder, entity: Order, input: [code]}
  - {name: listLargeOrders, entity: Order, where: total > 100}
  - {name: listOrders, entity: Order}
  - {name: getOrderByCode, entity: Order}
  - {name: getOrder, entity: Order}
  - {name: getTotal, entity: Order, output: {sum: int}, ensures: sum == total}
  - {name: countOrders, entity: Order, output: {n: int}, ensures: n == len(Order)}
  - {name: deleteOrder, entity: Order, ensures: total == 0}
  - {name: reset, ensures: all(o.total == 0 for o in Order)}
""")
    assert addresses(design) == {
        "createOrder": "POST /orders 201",
        "importOrder": "POST /orders/import 201",
        "listOrders": "GET /orders 200",
        "listLargeOrders": "GET /orders/large 200",
        "getOrderByCode": "GET /orders/by-code/{code} 200",
        "getOrder": "GET /orders/{id} 200",
        "getTotal": "GET /orders/{id}/total 200",
        "countOrders": "GET /orders/count 200",
        "deleteOrder": "DELETE /orders/{id} 200",
        "reset": "POST /reset 204",
        "pay": "POST /orders/{id}/pay 200",
    }


def test_the_users_choice_wins():
    design = design_for("""
endpoints:
  - {method: get, path: /orders/:number, auth: required}
  - {method: put, path: /v2/sales/:sale, responses: {202: {}}}
operations:
  - {name: getOrder, entity: Order}
  - {name: updateOrder, entity: Order, input: [total], endpoints: ["PUT /v2/sales/{sale}"]}
  - {name: add, entity: Order, input: [code], method: put, path: /orders/:code/new, status: 200, auth: true}
""")
    found = {one.operation.name: one for one in bindings_of(design)}
    assert addresses(design).items() >= {
        ("getOrder", "GET /orders/{number} 200"),
        ("updateOrder", "PUT /v2/sales/{sale} 202"),
        ("add", "PUT /orders/{code}/new 200"),
    }
    assert found["getOrder"].route.checks
    assert found["add"].route.checks
    assert found["add"].inputs["code"].location == "path"
    assert (found["updateOrder"].row.property.key, found["updateOrder"].row.property.shape.kind) == (
        "sale",
        "integer",
    )
    assert list(found["getOrder"].fields) == ["id", "code", "total", "state"]


def test_each_clause_has_its_status():
    design = design_for("""
operations:
  - name: merge
    entity: Order
    input: {other: Order, extra: int}
    requires: [extra > 0, other != self, {rule: total > 0, status: 402, message: Empty}]
    ensures: total == old(total) + extra
""")
    merge = next(one for one in bindings_of(design, 400) if one.operation.name == "merge")
    assert [(one.status, one.message) for one in merge.refusals] == [
        (404, "other names no Order"),
        (400, "This requires extra > 0"),
        (409, "This requires other != self"),
        (402, "Empty"),
    ]
    assert merge.route.failures == (402, 404, 409)


@pytest.mark.parametrize(
    ("operations", "message"),
    [
        ("[{name: a, ensures: [], path: /x}, {name: b, ensures: [], path: /x/}]", "a and b are both at POST"),
        ("[{name: a, ensures: [], endpoints: [nowhere]}]", "'nowhere', which is no endpoint"),
        ("[{name: a, ensures: [], status: 500}]", "from 200 to 399"),
        ("[{name: a, ensures: [], auth: maybe}]", "the auth of the operation a should be"),
    ],
)
def test_a_wrong_choice_is_refused(operations, message):
    with pytest.raises(DesignError, match=message):
        design_for(f"operations: {operations}")


def test_a_spec_without_contracts_gains_nothing_and_imports_nothing():
    script = f"""
import sys
from unwind_analysis.saved.reading import read_saved
from unwind_analysis.text import Text
from unwind_play.design.building import design_of
assert not design_of(read_saved("spec.yaml", Text.of({ORDERS!r})).spec).routes
assert not {{"unwind_play.contracts", "unwind_analysis.contracts.nodes"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
