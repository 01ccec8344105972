import contextlib
import sqlite3

import psycopg
import pytest

from tests.parity.services import parity, run, serving, write_scenarios

ORDER = """
    id: order
    given:
      db:
        products: [{id: 1, name: "Tea'); --", isSold: true}, {$as: cup, name: "100%", tags: {a: [1]}}]
    steps:
      - when: {http: {method: POST, path: /orders, json: {product: "${cup.id}"}}}
        capture: {id: $.id}
        then:
          db:
            orders:
              - count: +1
              - {where: {id: "${id}"}, count: +1, rows: [{productId: "${cup.id}", note: null}]}
            products: {count: +0}
      - then: {db: {products: {where: {isSold: true}, count: 1, rows: [{name: "Tea'); --", is_sold: true}]}}}
"""


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, tmp_path):
    """Its address, and a function that runs a statement."""
    is_sqlite = request.param == "sqlite"
    address = str(tmp_path / "a b.db") if is_sqlite else request.getfixturevalue("postgres_url")
    connection = (
        sqlite3.connect(address, isolation_level=None, check_same_thread=False)
        if is_sqlite
        else psycopg.connect(address, autocommit=True)
    )
    key = "id integer primary key" + " generated always as identity" * (not is_sqlite)
    with contextlib.closing(connection):
        connection.execute(f"create table products ({key}, name text not null, is_sold boolean, tags json)")
        connection.execute(f'create table "Orders" ({key}, product_id integer, note text)')
        yield address, connection.execute


def ordering(execute, product="{}"):
    def answer(asked):
        values = product.format(asked.json["product"])
        return 201, {
            "id": execute(f'insert into "Orders" (product_id) values ({values}) returning id').fetchall()[0][
                0
            ]
        }

    return answer


def test_rows_are_written_and_checked_again_and_again(root, database):
    address, execute = database
    write_scenarios(root, a=ORDER)
    for _ in range(2):
        assert parity(root, ordering(execute), "--database", address, "--json").verdicts == {
            "order": "passed"
        }
    ran = parity(root, ordering(execute, "1"), "--database", address, "--json")
    assert [(subject, actual) for subject, _, actual in ran.differences] == [("db.orders[0].productId", 1)]
    ran = parity(root, lambda _: (201, {"id": 99}), "--database", address, "--json")
    assert ran.differences[0] == ("db.orders.count", "+1", "+0")


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ("""'a"; drop table products': [{}]""", 'the database has no table a"; drop table products'),
        ("products: [{colour: red}]", "products has no column colour"),
        ("products: [{}]", "the database refuses"),
    ],
)
def test_a_row_that_does_not_fit_is_a_failure(root, database, rows, reason):
    write_scenarios(root, a=f"{{id: a, given: {{db: {{{rows}}}}}, then: {{db: {{products: {{count: 0}}}}}}}}")
    ran = parity(root, {}, "--database", database[0])
    assert (ran.code, reason in ran.text) == (1, True)


def test_without_a_sandbox_the_database_is_only_read(root, database):
    address, execute = database
    write_scenarios(root, a=ORDER, b="{id: empty, then: {db: {products: {count: 0}}}}")
    with serving({}) as service:
        ran = run(
            "play", "parity", "--target", root, "--base-url", service.url, "--database", address, "--json"
        )
    assert ran.verdicts == {"order": "not-runnable", "empty": "passed"}
    assert execute("select count(*) from products").fetchall() == [(0,)]


def test_a_database_that_cannot_be_opened_is_refused(root):
    write_scenarios(root, a=ORDER)
    (root / "text.db").write_text("not a database " * 100)
    for address in (
        root / "none.db",
        root / "text.db",
        "mysql://u:hunter2@x/y",
        "postgresql://u:hunter2@[/y",
    ):
        ran = parity(root, {}, "--database", address)
        assert (ran.code, "hunter2" in ran.notes) == (2, False)
    assert not (root / "none.db").exists()
