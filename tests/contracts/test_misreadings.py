"""A contract that is read otherwise than it is meant would be proved, or refuted, for the wrong reason."""

import pytest

from tests.contracts.specs import contracts_of, lints, unproved
from tests.contracts.test_verdicts import BREAKS, action, bank, told
from unwind_analysis.contracts.proving.slices import slice_of

SHOP = """
entities:
  - name: products
    fields: [{name: sku, type: string, pk: true}, {name: stock, type: int}, {name: limit, type: int}]
    invariants: [stock >= 0]
  - name: orders
    fields: [id, {name: gone, type: bool}]
  - name: order_lines
    fields:
      - {name: order_id, type: ref(orders), pk: true}
      - {name: product_id, type: ref(products), pk: true}
      - {name: quantity, type: int}
    invariants: [0 < quantity <= product.limit]
operations: [%s]
"""


def only(operation):
    return contracts_of(SHOP % operation).operations[0]


@pytest.mark.parametrize(
    "ensures",
    [
        "balance == old(balance) - taken",
        "taken == old(balance) - balance",
        "balance == taken;taken == old(balance) - amount",
        "taken == 0;implies(amount > 0, balance == 0);implies(amount <= 0, balance < 5)",
    ],
)
def test_a_change_is_seen_through_an_output_and_in_each_branch(ensures):
    assert told(bank(action("", ensures, more="output: {taken: int}"))) == [BREAKS]


@pytest.mark.parametrize(
    ("entity", "ensures", "changed"),
    [
        ("products", "stock == old(stock) + 1, stock <= limit", ["stock"]),
        ("products", "limit >= stock", ["limit"]),
        ("products", "limit <= stock <= 2 * limit", ["stock"]),
        ("products", "limit + stock == old(stock)", ["stock"]),
        ("products", "stock + limit == 5", ["stock", "limit"]),
        ("order_lines", "product.stock > 0", ["stock"]),
    ],
)
def test_a_field_that_is_only_read_stays(entity, ensures, changed):
    writes = only(f"{{name: act, entity: {entity}, ensures: [{ensures}]}}").writes
    assert [one.place.name for one in writes] == changed


def test_rows_are_made_and_changed_through_references():
    operations = """
      {name: add_line, entity: order_lines, input: [order_id, product_id, quantity],
       requires: [0 < quantity <= product.limit, quantity <= product.stock],
       ensures: [product.stock == old(product.stock) - quantity]},
      {name: cancel, entity: orders, ensures:
       ["all(l.product.stock == old(l.product.stock) + l.quantity for l in order_lines if l.order == self)"]}
    """
    assert unproved(SHOP % operations) == []


@pytest.mark.parametrize(
    ("entity", "name", "meant"),
    [
        ("addresses", "create_address", "create"),
        ("statuses", "get_status", "read"),
        ("statuses", "get_statuses", "list"),
        ("Status", "getStatus", "read"),
        ("Menu", "getMenus", "list"),
        ("people", "deletePerson", "delete"),
        ("Batch", "deleteBatch", "delete"),
        ("CartItem", "addItem", "create"),
        ("CreditNote", "addNote", "action"),
    ],
)
def test_a_name_may_have_any_form_of_the_entity(entity, name, meant):
    entities = f"entities: [{{name: {entity}, fields: [id, note]}}]"
    text = f"{entities}\noperations: [{{name: {name}, entity: {entity}}}]"
    assert contracts_of(text).operations[0].action == meant


@pytest.mark.parametrize(
    ("operation", "deletes"),
    [
        ("name: delete_old, where: gone, output: {n: int}, ensures: [n >= 0]", True),
        ("name: delete_all, ensures: [gone]", False),
        ("name: delete_order, ensures: [gone == True]", False),
        ("name: delete_order, output: {was: bool}, ensures: [was == gone]", True),
    ],
)
def test_a_delete_is_soft_only_if_it_assigns_its_own_rows(operation, deletes):
    assert bool(only(f"{{entity: orders, {operation}}}").removals) == deletes


def test_an_input_that_is_not_stored_is_told():
    text = bank(action("balance < 0", "owner == 'x'", "balance: int", name="open"))
    ((code, _, message),) = lints(text)
    assert code == "empty-operation" and message.startswith("`open` does not store its input `balance`")
    assert lints(text.replace("balance < 0", "self.balance < balance")) == []


@pytest.mark.parametrize(
    ("text", "key"),
    [
        (bank(action("", "balance == 1", more="ensuers: []")), "ensuers"),
        (bank(action("", "balance == 1", more="Requires: []")), "Requires"),
        (bank(action("", "balance == 1", more="invariants: []")), "invariants"),
        (bank(action("", "balance == 1", "amount: {type: int, min: 1}")), "min"),
        (bank("", more="eventualy: []"), "eventualy"),
        (bank("", more="requires: []"), "requires"),
        (bank("", top="allways: []"), "allways"),
        (bank("").replace("type: int", "type: int, minimum: 0"), "minimum"),
        (bank("", more="variants: []"), None),
    ],
)
def test_a_rule_under_a_key_that_is_not_read_is_an_error(text, key):
    assert [one[2].split("`")[1] for one in lints(text) if "is not read" in one[2]] == ([key] if key else [])


def test_the_size_of_a_set_is_followed_without_a_bound():
    grows = action("len(tags) < 5", "tags == old(tags) | {tag}", "tag: string")
    assert told(bank(grows, "len(tags) <= 5")) == []
    assert [one[0] for one in told(bank(grows.replace("<", "<="), "len(tags) <= 5"))] == ["refuted"]


def test_a_check_leaves_out_the_entities_that_may_have_no_rows():
    text = SHOP % ""
    assert list(slice_of(contracts_of(text), ["products"], ()).entities) == ["products"]
    needed = contracts_of(text + "invariants: [len(order_lines) > 0]")
    assert list(slice_of(needed, ["products"], ()).entities) == ["products", "order_lines"]


def test_a_state_is_reached_by_more_steps_than_are_searched():
    """Each row needs an open one above it, which takes eight calls."""
    lifecycle = (
        "{field: state, states: [new, open], initial: new, transitions: [{action: open, target: open}]}"
    )
    entities, operations = [], []
    for above, name in zip([None, *"ABC"], "ABCD", strict=True):
        up = f"{{name: up, type: ref({above})}}" if above else ""
        entities += [
            f"{{name: {name}, fields: [id, {{name: state, type: string}}, {up}], lifecycles: [{lifecycle}]}}"
        ]
        rules = "input: [up], requires: up.state == 'open'" if above else ""
        operations += [f"{{name: create{name}, entity: {name}, {rules}}}"]
    assert unproved(f"entities: [{', '.join(entities)}]\noperations: [{', '.join(operations)}]") == []


def test_one_action_may_have_two_targets_from_one_state():
    text = """
    entities:
      - name: Bill
        fields: [id, {name: state, type: "enum(due, late, lost)"}, {name: tries, type: int, default: 0}]
        lifecycles:
          - field: state
            states: [due, late, lost]
            initial: due
            transitions:
              - {action: fail, sources: [due, late], target: late}
              - {action: fail, sources: [late], target: lost}
        invariants: ["(state == 'due') == (tries == 0)", "(state == 'lost') == (tries > 2)", tries >= 0]
    operations:
      - {name: fail, entity: Bill, ensures: [tries == old(tries) + 1, "(state == 'lost') == (tries > 2)"]}
    """
    assert unproved(text) == []


def test_an_operation_that_only_has_prose_is_said_to_be_uncovered():
    ((code, marked, message),) = lints(
        bank("{name: update, entity: Account, input: [balance], doc: Sets it}")
    )
    assert (code, marked) == ("empty-operation", "update") and message.startswith("No proof covers")


def test_an_input_may_name_a_reference_without_its_suffix():
    (write,) = only("{name: update_line, entity: order_lines, input: {product: products}}").writes
    assert (write.place.name, write.value.name) == ("product_id", "input.product")


def test_a_misspelt_input_or_entity_is_told_once():
    ((_, _, message),) = lints(bank("{name: update, entity: Account, input: {balanse: int, owner: string}}"))
    assert message.endswith("did you mean `balance`?")
    text = bank(action("amount <= balance", "balance == 0")).replace("entity: Account", "entity: Acount")
    assert [one[:2] for one in lints(text)] == [("undefined-name", "Acount")]


def test_a_forgotten_old_is_named():
    ((_, detail),) = told(bank(action("", "balance == balance + 1")))
    assert detail.endswith("a field's value before the call is `old(…)`")


def test_a_number_that_would_outlast_the_time_limit_is_not_tried():
    (first, *_) = unproved(bank(action("", f"balance == 0x{'f' * 1500}")))
    assert first.verdict == "unknown" and first.detail.endswith("has too many digits to reason about")
