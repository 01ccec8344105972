"""Payloads and guards in the exported OpenAPI."""

import json

import pytest
from openapi_spec_validator import validate

from tests.support import SHOP, express_app, load_cases, run_unwind, write_files
from unwind_analysis.openapi import to_openapi
from unwind_analysis.project import Project
from unwind_model.spec import Spec

GROUPS = {}
for case in load_cases("details"):
    GROUPS.setdefault(case.title.partition(":")[0], case)


def operation(**endpoint):
    spec = Spec.model_validate({"endpoints": [{"id": "e", "method": "GET", "path": "/a", **endpoint}]})
    document = to_openapi(spec, "t")
    validate(document)
    return document["paths"]["/a"]["get"], document.get("components", {})


def guard(auth, *schemes, **more):
    return {"name": "g", "auth": auth, "schemes": list(schemes), **more}


@pytest.mark.parametrize("group", GROUPS)
def test_the_first_case_of_each_library_gives_a_valid_document(group, root):
    validate(to_openapi(Project(write_files(root, GROUPS[group].files)).spec(), "t"))


def test_each_field_has_its_confidence_and_its_line():
    document = to_openapi(Project(SHOP).spec(), "shop")
    created = document["paths"]["/api/orders"]["post"]
    assert created["requestBody"]["content"]["application/json"]["schema"] == {
        "$ref": "#/components/schemas/NewOrder"
    }
    assert document["components"]["schemas"]["NewOrder"]["properties"]["quantity"]["x-unwind"] == {
        "confidence": 0.98,
        "evidence": "validator",
        "extractor": "zod",
        "file": "src/routes/orders.ts",
        "line": 10,
    }
    assert (list(created["responses"]), created["security"]) == (
        ["201", "400", "401", "422"],
        [{"bearer": ["customer"]}],
    )


def test_security_says_only_what_is_known():
    key, bearer = {"type": "apiKey", "in": "header", "name": "X-Key"}, {"type": "bearer"}
    assert operation(auth="none")[0]["security"] == []
    assert "security" not in operation(auth="unknown", guards=[guard("unknown", bearer)])[0]
    assert operation(auth="optional", guards=[guard("optional", bearer)])[0]["security"] == [
        {"bearer": []},
        {},
    ]
    either = [guard("required", bearer, key), guard("required", bearer, scopes=["read"])]
    assert operation(auth="required", guards=either)[0]["security"] == [
        {"bearer": ["read"]},
        {"X-Key": ["read"]},
    ]
    both, components = operation(auth="required", guards=[guard("required", bearer), guard("required", key)])
    assert both["security"] == [{"bearer": [], "X-Key": []}]
    assert components["securitySchemes"]["X-Key"] == key


def test_what_a_validator_would_refuse_becomes_an_extension():
    schemas = [
        {"type": "integer", "default": "20"},
        {"pattern": r"\p{L}"},
        {"type": "integer", "default": 20},
    ]
    parameters = [{"name": str(n), "in": "query", "schema": one} for n, one in enumerate(schemas)]
    assert [one["schema"] for one in operation(parameters=parameters)[0]["parameters"]] == [
        {"type": "integer", "x-unwind-default": "20"},
        {"x-unwind-pattern": r"\p{L}"},
        schemas[2],
    ]


def test_one_file_for_each_service_and_none_over_a_user_s_work(root, tmp_path):
    files = {}
    for folder, name in (("a", "../../shop"), ("b", "@acme/crm")):
        files[f"{folder}/package.json"] = json.dumps({"name": name})
        files[f"{folder}/app.js"] = express_app(f'app.get("/{folder}", (req, res) => res.end());')
    out = tmp_path / "out"
    arguments = ("openapi", write_files(root, files), "--output-dir", out, "--format", "json")
    assert run_unwind(*arguments).returncode == 0
    written = {path.name: list(json.loads(path.read_text())["paths"]) for path in out.iterdir()}
    assert written == {"shop.openapi.json": ["/a"], "crm.openapi.json": ["/b"]}
    (out / "shop.openapi.json").write_text("mine")
    assert run_unwind(*arguments).returncode == 2
    assert (out / "shop.openapi.json").read_text() == "mine"
