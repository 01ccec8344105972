"""The steps of SQL that is written as text."""

import pytest

from unwind_analysis.effects.sql import steps_of_sql

CASES = {
    "SELECT * FROM users WHERE id = ? AND gone IS NULL LIMIT 1": ["read users id == a and gone == null"],
    'select 1 from public."Users" u, teams t left join `roles` r on r.id = u.id for update': [
        "read Users",
        "read teams",
        "read roles",
    ],
    "INSERT INTO logs (at, note) VALUES (now(), 'from x; -- y') RETURNING id": [
        'create logs at=now() note="from x; -- y"'
    ],
    "insert into t(a) values ($2) on conflict (a) do update set a = 1": ["upsert t a=b"],
    "INSERT OR REPLACE INTO t VALUES (1)": ["upsert t"],
    "UPDATE t SET n = n + %s, m = %s WHERE k <> :key": ["update t k != key n=n + a m=b"],
    "DELETE FROM t WHERE id IN (SELECT id FROM u); TRUNCATE v": [
        "read u",
        "delete t id in (SELECT id FROM u)",
        "delete v",
    ],
    "WITH old AS (DELETE FROM t RETURNING *) INSERT INTO u SELECT * FROM old": ["delete t", "create u"],
    "SELECT extract(year FROM born) FROM unnest(x) /* FROM y */": [],
    "UPDATE \0 SET \0 WHERE id = \0": ["update id == ?"],
    "Update your profile from the menu": [],
    "CREATE TABLE t (a int)": [],
}


@pytest.mark.parametrize("text", CASES)
def test_a_statement_gives_its_reads_and_writes(text):
    spelled = [
        [one.action or one.kind, one.entity, one.expression, *map("=".join, one.values.items())]
        for one in steps_of_sql(text, ["a", "b"])
    ]
    assert [" ".join(filter(None, words)) for words in spelled] == CASES[text]
