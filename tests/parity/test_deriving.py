import re
import shutil

import pytest

from tests.parity.library import SPEC, Library
from tests.parity.services import observe, parity, run, write_scenarios
from tests.support import SHOP, write_files
from unwind_play.scenarios.files import SCENARIO_FOLDER, read_suite

NOTES = """
    endpoints:
      - method: post
        path: /notes
        request:
          required: [color]
          properties: {color: {type: string}, stars: {type: integer, minimum: 0}}
        responses: {201: {}}
      - {method: get, path: /ping, priority: SHOULD}
      - {method: get, path: /legacy, priority: DONT}
      - {method: delete, path: "/tags/{tagId}", entities: ["table::tags"]}
    entities: [{table: tags, fields: [id]}]
"""


def generate(root, spec=None, *options):
    if spec:
        write_files(root, {"docs/unwind/spec.yaml": spec})
    return run("scenarios", "generate", root, *options)


def scenarios(root):
    entries = read_suite(root / SCENARIO_FOLDER).entries
    return {one.scenario.id.removeprefix("scenario:"): one.scenario for one in entries}


@pytest.fixture(scope="module")
def observed(tmp_path_factory):
    root = tmp_path_factory.mktemp("library")
    assert generate(root, SPEC).code == 0
    ran = observe(root, Library(), "--json")
    assert set(ran.verdicts.values()) == {"passed"}, ran.differences
    return root


def test_a_copy_with_other_ids_is_at_parity_with_a_success_at_each_endpoint(observed):
    ran = parity(observed, Library(first_id=500), "--json")
    assert (ran.code, ran.differences, ran.data["onlyRefused"]) == (0, [], [])
    assert not [one for one in ran.data["uncovered"] if one.startswith("endpoint:")]


@pytest.mark.parametrize(
    ("fault", "scenario"),
    [
        *(
            (one, f"post-books:{one}")
            for one in ("happy-path", "bounds", "validation", "conflict", "crud", "auth")
        ),
        ("pagination", "get-books:pagination"),
        ("filters", "get-books:filters"),
        ("not-found", "get-books-id:not-found"),
        ("stranger", "put-books-id:auth"),
        ("in-use", "delete-books-id:in-use"),
        ("lifecycle", "post-loans-id-close:not-from-closed-to-closed"),
    ],
)
def test_each_kind_catches_its_fault(observed, fault, scenario):
    ran = parity(observed, Library(fault), "--json", "--only", scenario)
    assert ran.verdicts == {f"scenario:{scenario}": "failed"}


def test_a_project_with_no_saved_spec_is_scanned(root):
    shutil.copytree(SHOP / "src", root / "src")
    shutil.copy(SHOP / "package.json", root)
    assert "Set SHOP_ADMIN_TOKEN, SHOP_CUSTOMER_TOKEN" in generate(root).text
    steps = scenarios(root)["post-api-orders-id-pay:from-pending-to-paid"].steps
    assert [(one.identity, one.request.method, one.request.path) for one in steps] == [
        ("admin", "POST", "/api/products"),
        ("customer", "POST", "/api/orders"),
        ("customer", "POST", "/api/orders/${orderId}/pay"),
        ("customer", "GET", "/api/orders/${orderId}"),
    ]
    assert steps[1].request.body == {"productId": "${productId}"}
    assert steps[-1].then.body == {"status": "paid"}


def test_priorities_are_kept_and_an_endpoint_with_no_row_is_named(root):
    assert "DELETE /tags/{tagId}: no endpoint makes a row for {tagId}" in generate(root, NOTES).text
    made = scenarios(root)
    assert made["get-ping:happy-path"].priority == "SHOULD"
    assert not [one for one in made if "legacy" in one]


def test_a_rerun_changes_nothing_and_keeps_what_was_edited(root):
    generate(root, NOTES)
    assert re.search(r": \d+ unchanged\.$", generate(root).text.splitlines()[0])
    folder = root / SCENARIO_FOLDER / "generated"
    edited = folder / "post-notes-happy-path.yaml"
    edited.write_text(text := edited.read_text() + "# Mine.\n")
    ran = generate(root, "endpoints: [{method: post, path: /notes, request: {required: [title]}}]")
    assert f"kept, as it was edited: {edited}" in ran.text
    assert edited.read_text() == text
    assert not (folder / "get-ping-happy-path.yaml").exists()


def test_a_refused_guess_is_no_contradiction_and_values_mend_it(root):
    def notes(asked):
        return 201 if asked.data and asked.json.get("color") == "red" else 400, {}

    generate(root, NOTES, "--only", "/notes")
    ran = observe(root, notes)
    assert "give `values`" in ran.text
    assert "contradictions" not in (root / "docs/unwind/spec.yaml").read_text()
    assert ran.text.count("+ 400") == 1
    assert "refused" in run("scenarios", "list", root, "--only", "happy").text
    write_scenarios(root, parity="values: {notes.color: red}")
    generate(root, None, "--only", "/notes")
    assert (
        run("scenarios", "list", root, "--only", "happy", "--json").data["scenarios"][0]["state"] == "changed"
    )
    assert observe(root, notes, "--only", "happy", "--json").verdicts == {
        "scenario:post-notes:happy-path": "passed"
    }
    assert (root / SCENARIO_FOLDER / "parity.yaml").read_text() == "values: {notes.color: red}"


def test_settings_without_identities_gain_them_and_keep_the_rest(root):
    write_scenarios(root, parity="# Ours.\nvalues: {color: red}\n")
    generate(root, SPEC)
    assert (root / SCENARIO_FOLDER / "parity.yaml").read_text().startswith("# Ours.\nvalues: {color: red}\n")
    listed = run("scenarios", "list", root, "--json").data["scenarios"]
    assert {one["state"] for one in listed} == {"unobserved"}


def test_a_refused_bound_contradicts_the_spec(root):
    generate(root, NOTES)
    ran = observe(root, lambda asked: (500 if asked.json.get("stars") == 0 else 201, {}), "--only", "bounds")
    assert "contradictions" in (root / "docs/unwind/spec.yaml").read_text()
    assert "1 endpoint answered 5XX" in ran.notes


def test_no_scenario_deletes_an_account_that_all_share(root):
    spec = """
        endpoints:
          - {method: delete, path: /me, auth: required}
          - {method: get, path: /admin, auth: required, guards: [{name: a, auth: required, roles: [admin]}]}
    """
    assert "DELETE /me: it would change the account of user" in generate(root, spec).text
    steps = [step for one in scenarios(root).values() for step in one.steps]
    assert {one.identity for one in steps if one.request.method == "DELETE"} == {None}


def test_a_wrong_password_is_tried_with_the_right_name(root):
    guard = "{name: a, auth: required, schemes: [{type: basic}]}"
    generate(root, f"endpoints: [{{method: get, path: /a, auth: required, guards: [{guard}]}}]")
    basic = scenarios(root)["get-a:auth"].steps[-1].request.basic
    assert (basic.user, basic.password) == ("${user.username}", "wrong${unique}")


@pytest.mark.parametrize(
    ("spec", "options", "message"),
    [
        ("endpoints: []", (), "no endpoint"),
        (NOTES, ("--only", "/nothing"), "no endpoint has '/nothing'"),
        (NOTES, ("--service", "other"), "other"),
        ("endpoints: [", (), "spec.yaml"),
    ],
    ids=["empty", "only", "service", "broken"],
)
def test_bad_input_is_refused_and_nothing_is_written(root, spec, options, message):
    ran = generate(root, spec, *options)
    assert (ran.code, message in ran.notes) == (2, True)
    assert not (root / SCENARIO_FOLDER).exists()
