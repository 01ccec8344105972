"""Components, and `unwind graph`."""

from tests.support import SHOP, run_unwind, write_files
from unwind_analysis.diagrams import as_markdown, entity_diagrams, lifecycle_diagrams
from unwind_analysis.project import Project
from unwind_model.spec import Entity

ISLANDS = """
    CREATE TABLE users (id int PRIMARY KEY);
    CREATE TABLE sessions (user_id int REFERENCES users);
    CREATE TABLE profiles (user_id int NOT NULL UNIQUE REFERENCES users);
    CREATE TABLE orders (id int PRIMARY KEY, user_id int REFERENCES users);
    CREATE TABLE lines (order_id int REFERENCES orders);
    CREATE TABLE payments (order_id int REFERENCES orders);
    CREATE TABLE flags (name text);
"""


def components(root, files):
    spec = Project(write_files(root, files)).spec()
    return {
        (one.name, one.basis): [key.rpartition(":")[2] for key in one.entities] for one in spec.components
    }


def test_components_follow_the_packages(root):
    files = {
        f"src/{name}/db/schema.sql": f"CREATE TABLE {name}_rows (id int);" for name in ("billing", "crm")
    }
    assert components(root, files) == {
        ("billing", "package"): ["billing_rows"],
        ("crm", "package"): ["crm_rows"],
    }


def test_entities_of_one_package_are_clustered(root):
    assert components(root, {"schema.sql": ISLANDS}) == {
        ("orders", "clustering"): ["lines", "orders", "payments"],
        ("unrelated", "clustering"): ["flags"],
        ("users", "clustering"): ["profiles", "sessions", "users"],
    }


def test_an_orm_s_tables_win_over_sql_beside_them(root):
    files = {"schema.sql": ISLANDS, "schema.prisma": "model Pet {\n  id Int @id\n}\n", "app.js": ""}
    assert [one.table for one in Project(write_files(root, files)).spec().entities] == ["Pet"]


def test_keys_decide_the_ends_of_a_line(root):
    drawn = run_unwind(
        "graph", write_files(root, {"schema.sql": ISLANDS}), "--entity", "users", "--format=mermaid"
    )
    assert [line.split()[1] for line in drawn.stdout.splitlines() if " : " in line] == [
        "}o--o|",
        "|o--||",
        "}o--o|",
    ]
    assert "lines" not in drawn.stdout


def test_graph_prints_markdown_and_names_a_near_entity():
    drawn = run_unwind("graph", SHOP).stdout
    assert drawn.count("```mermaid") == 2 and "[*] --> s0\n  s0 --> s1 : payOrder" in drawn
    wrong = run_unwind("graph", SHOP, "--entity", "ordres")
    assert wrong.returncode == 2 and "the nearest: orders" in wrong.stderr


def test_a_project_s_text_stays_text_in_a_diagram():
    name = 'a"]\n```<b>%%{x}'
    lifecycle = {"field": name, "states": [name], "transitions": [{"target": name, "action": name}]}
    relationship = {"name": name, "kind": "belongsTo", "target": name}
    fields = [{"name": name, "type": name}, {"name": "PK"}]
    entities = [
        Entity(id="x", name=name, fields=fields, relationships=[relationship], lifecycles=[lifecycle])
    ]
    text = as_markdown([*entity_diagrams(entities, entities), *lifecycle_diagrams(entities)])
    assert text.count("```") == 4 and not any(part in text for part in ("<b>", "%%", 'a"]', " PK"))
