"""What is proved, what holds up to a bound, what is refuted and what is unknown."""

import pytest

from tests.contracts.specs import PATIENT, contracts_of, outcomes, unproved
from unwind_analysis.contracts.outcomes import Bounds
from unwind_analysis.contracts.proving import prove, solving
from unwind_analysis.contracts.running import RefusedError


def bank(operations, invariants="balance >= 0", more="", top=""):
    return f"""
    entities:
      - name: Account
        fields:
          - id
          - {{name: balance, type: int}}
          - {{name: owner, type: "string?", maxLength: 40}}
          - {{name: tags, type: "set[string]"}}
        invariants: ["{invariants}"]
        {more}
    operations: [{operations}]
    {top}
    """


def action(requires, ensures, inputs="amount: int", name="act", more=""):
    clauses = [", ".join(f'"{one}"' for one in own.split(";") if one) for own in (requires, ensures)]
    rules = f"requires: [{clauses[0]}], ensures: [{clauses[1]}]"
    return f"{{name: {name}, entity: Account, input: {{{inputs}}}, {rules}, {more}}}"


def told(text, bounds=PATIENT):
    return [(one.verdict, one.detail) for one in unproved(text, bounds)]


MOVES = "balance == old(balance) - amount;to.balance == old(to.balance) + amount"
BREAKS = ("refuted", "`act` can break the invariant `balance >= 0`")
THREE_ROWS = ("bounded", "up to 3 rows of each entity, and as many members of a set")

CASES = {
    "a field that ensures does not mention stays": (bank(action("", "owner == 'x'", "")), []),
    "a clause that is no assignment frees its field": (
        bank(action("", "balance < old(balance)", "")),
        [BREAKS],
    ),
    "and any value that it allows is kept to the rule": (bank(action("", "balance > old(balance)", "")), []),
    "a quotient is rounded down": (
        bank(action("amount > 0", "balance == (old(balance) - 1) // amount + 1")),
        [],
    ),
    "a remainder has its divisor's sign": (bank(action("amount != 0", "balance == 7 % amount")), [BREAKS]),
    "a division by zero": (
        bank(action("amount >= 0", "balance == old(balance) // amount")),
        [("refuted", "`balance == old(balance) // amount` divides by zero in this call")],
    ),
    "a requires that meets None": (
        bank(action("amount > 0", "balance == amount", "amount: 'int?'")),
        [("refuted", "`amount > 0` uses None in this call")],
    ),
    "None for what must have a value": (
        bank(action("amount is None or amount > 0", "balance == amount", "amount: 'int?'")),
        [("refuted", "`balance == amount` gives None to what must have a value in this call")],
    ),
    "a conditional assignment": (
        bank(action("", "implies(0 <= amount <= old(balance), balance == old(balance) - amount)")),
        [],
    ),
    "a transfer to the same account": (
        bank(action("0 < amount <= balance", MOVES, "amount: int, to: Account")),
        [("refuted", "`balance == old(balance) - amount` cannot be kept in this call")],
    ),
    "a transfer to another": (
        bank(action("0 < amount <= balance;to != self", MOVES, "amount: int, to: Account")),
        [],
    ),
    "a sum is only bounded": (
        bank(
            action("0 < amount <= balance;to != self", MOVES, "amount: int, to: Account"),
            top="invariants: [sum(a.balance for a in Account) == 100]",
        ),
        [THREE_ROWS],
    ),
    "a keyword as a name": (
        bank(
            action(
                "0 < amount <= from.balance",
                "from.balance == old(from.balance) - amount",
                "amount: int, from: Account",
            )
        ),
        [],
    ),
    "a change of all rows": (
        bank(
            action(
                "amount > 0",
                "all(a.balance == old(a.balance) - amount for a in Account if old(a.balance) >= amount)",
            )
        ),
        [],
    ),
    "a change of too many rows": (
        bank(
            action(
                "amount > 0",
                "all(a.balance == old(a.balance) - amount for a in Account if old(a.balance) > 0)",
            )
        ),
        [BREAKS],
    ),
    "a text that is too long": (
        bank(action("", "owner == name", "name: string")),
        [("refuted", "`act` can break the invariant `len(owner) <= 40`")],
    ),
    "a text that is joined": (
        bank(
            action("len(name) <= 38", "owner == name + '!!'", "name: string"),
            "owner is None or owner.endswith('!')",
        ),
        [],
    ),
    "a set that outgrows its limit": (
        bank(action("len(tags) <= 5", "tags == old(tags) | {tag}", "tag: string"), "len(tags) <= 5"),
        [("refuted", "`act` can break the invariant `len(tags) <= 5`")],
    ),
    "a set's members": (
        bank(
            action("len(tag) > 0", "tags == old(tags) | {tag}", "tag: string"),
            "all(len(t) > 0 for t in tags)",
        ),
        [],
    ),
    "an output that counts rows": (bank(action("", "size == len(Account)", more="output: {size: int}")), []),
    "an output": (
        bank(action("", "left == balance - amount;left >= 0", more="output: {left: int}")),
        [("refuted", "`left >= 0` cannot be kept in this call")],
    ),
    "a requires that an invariant rules out": (
        bank(action("amount > 0;balance < 0", "balance == 0")),
        [("refuted", "`act` can never run: `balance >= 0` and `balance < 0` cannot hold together")],
    ),
    "invariants that conflict": (
        bank(action("", "balance == -1"), 'balance > 5", "owner is None", "balance < 3'),
        [("refuted", "no Account can have `balance > 5` and `balance < 3` at once")],
    ),
    "two operations that do the same": (
        bank(
            action("amount > 0", "balance == amount")
            + ","
            + action("amount > 9", "balance == amount", name="other")
        ),
        [("refuted", "`other` and `act` do the same, and both take this call")],
    ),
    "unless they take other calls": (
        bank(
            action("0 < amount <= 9", "balance == amount")
            + ","
            + action("amount > 9", "balance == amount", name="other")
        ),
        [],
    ),
    "always, by induction": (
        bank(
            action("amount > 0", "balance == old(balance) + amount"), more="always: balance >= old(balance)"
        ),
        [],
    ),
    "eventually, with any amount": (
        bank(
            action("0 < amount <= balance", "balance == old(balance) - amount"),
            more="eventually: balance == 0",
        ),
        [],
    ),
    "eventually, with no way down": (
        bank(action("amount > 0", "balance == old(balance) + amount"), more="eventually: balance == 0"),
        [("refuted", "`balance == 0` can never come true for Account 1 from this start")],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_verdicts(case):
    spec, expected = CASES[case]
    assert told(spec) == expected


COUNTER = """
    entities:
      - name: Counter
        fields: [id, {name: value, type: int, default: 0}]
        RULE
    operations:
      - {name: create, entity: Counter}
      - {name: step, entity: Counter, ensures: value == old(value) + 1}
      - {name: leap, entity: Counter, requires: value % 2 == 1, ensures: value == old(value) + 4}
"""


def test_a_trace_is_the_shortest():
    (found,) = unproved(COUNTER.replace("RULE", "always: value != 9"))
    assert [one.removeprefix("call").strip() for one in found.example.lines if one.startswith("call")] == [
        "create()",
        "step() on Counter 1",
        "leap() on Counter 1",
        "leap() on Counter 1",
    ]


def test_what_fails_only_beyond_the_bound_is_not_called_proved():
    spec = COUNTER.replace("RULE", "always: value != 17")
    assert told(spec, Bounds(120, steps=4)) == [("bounded", "up to 4 steps")]
    assert told(spec) == [("refuted", "`value != 17` does not hold after 6 steps")]


def test_always_is_proved_with_what_else_is_always_so():
    assert told(COUNTER.replace("RULE", "always: value != -1")) == []


def test_a_goal_that_is_only_far_is_no_dead_end():
    spec = COUNTER.replace("RULE", "eventually: value > 1000")
    assert told(spec, Bounds(120, steps=3)) == [
        ("unknown", "from one state, no sequence of up to 3 operations leads there")
    ]


ORDER = """
    entities:
      - name: Order
        fields:
          - id
          - {name: state, type: "enum(new, paid, sent, lost)"}
          - {name: total, type: int, default: 0}
        lifecycles:
          - field: state
            states: [new, paid, sent, lost]
            initial: new
            transitions:
              - {action: pay, sources: [new], target: paid}
              - {action: send, sources: [paid], target: sent}
              - {action: lose, sources: [new], target: lost}
        RULE
    operations:
      - {name: createOrder, entity: Order}
      - OPERATION
"""
ORDER_CASES = {
    "a transition needs no operation": ("", "{name: getOrder, entity: Order}", []),
    "a dead end": (
        "eventually: state == 'sent'",
        "{name: deleteOrder, entity: Order}",
        [("refuted", "`state == 'sent'` can never come true for Order 1 after this")],
    ),
    "what has held once is not owed": (
        "eventually: state in ('paid', 'lost')",
        "{name: getOrder, entity: Order}",
        [],
    ),
    "a move that the lifecycle lacks": (
        "",
        "{name: rush, entity: Order, ensures: state == 'sent'}",
        [("refuted", "`rush` can break the lifecycle of Order.state")],
    ),
    "a new row in another state": (
        "",
        "{name: import, action: create, entity: Order, ensures: state == 'paid'}",
        [("refuted", "`import` can break the lifecycle of Order.state")],
    ),
    "a guard that nothing on the way meets": (
        "",
        "{name: send, entity: Order, requires: total > 0}",
        [("refuted", "no sequence of operations brings any Order to the state `sent`")],
    ),
}


@pytest.mark.parametrize("case", ORDER_CASES)
def test_the_verdicts_of_a_lifecycle(case):
    rule, operation, expected = ORDER_CASES[case]
    assert told(ORDER.replace("RULE", rule).replace("OPERATION", operation)) == expected


BLOG = """
    entities:
      - {name: Post, fields: [{name: slug, type: string, pk: true}, {name: comments, type: int, default: 0}]}
      - name: Comment
        fields: [id, {name: post, type: "ref(Post)?"}]
        relationships: [{name: post, kind: belongsTo, target: Post, columns: [post], onDelete: ACTION}]
        invariants: [post is not None]
    operations:
      - {name: createPost, entity: Post, input: [slug]}
      - {name: deletePost, entity: Post}
"""


def test_a_delete_counts_the_rows_that_are_left():
    count = "post.comments == len([c for c in Comment if c.post == post])"
    spec = BLOG.replace("ACTION", "cascade")
    spec += f"      - {{name: deleteComment, entity: Comment, ensures: '{count}'}}"
    assert {one.verdict for one in outcomes(spec)} <= {"proved", "bounded"}


@pytest.mark.parametrize(("word", "verdicts"), [("cascade", []), ("restrict", []), ("set null", ["refuted"])])
def test_a_delete_follows_its_references(word, verdicts):
    assert [one.verdict for one in unproved(BLOG.replace("ACTION", word))] == verdicts


@pytest.mark.parametrize(
    "spec",
    [
        bank(action("amount ** 2 > 0", "balance == abs(amount)")),
        bank(action("", "balance == abs(amount);owner == owner.lower()")),
        bank(action("", "balance == abs(amount)"), "balance ** 2 >= 0"),
    ],
)
def test_nothing_that_rests_on_a_clause_outside_the_subset_is_proved(spec):
    (found,) = (one for one in outcomes(spec) if one.check == "preserves" and "balance" in one.claim)
    assert found.verdict == "unknown" and found.detail.endswith("is outside the supported subset")


def test_an_invariant_outside_the_subset_may_rule_a_counterexample_out():
    spec = bank(action("", "balance == old(balance) - 1", ""), 'balance >= 0", "balance ** 3 > 0')
    assert {one.verdict for one in outcomes(spec) if one.check == "preserves"} == {"unknown"}


def test_a_check_that_runs_out_of_time_is_unknown():
    found = outcomes(bank(action("", "balance == amount")), Bounds(seconds=1e-9))
    assert {(one.verdict, one.detail) for one in found} == {("unknown", "the time limit of 1e-09 s ran out")}


def test_an_example_that_the_evaluator_refuses_is_not_reported(monkeypatch):
    def refuse(*arguments):
        raise RefusedError

    monkeypatch.setattr(solving.Run, "replayed", refuse)
    found = prove(contracts_of(bank(action("", "balance == amount"))), PATIENT)
    assert [(one.verdict, one.detail) for one in found if one.check == "preserves"] == [
        ("unknown", "Z3's example could not be replayed")
    ]
