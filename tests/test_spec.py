"""The Spec: its ids, provenance and tiers, and that it is the same every time."""

import json
import shutil

import pytest
from openapi_spec_validator import OpenAPIV31SpecValidator

from tests.support import SHOP, analyse, express_app, load_cases, run_unwind, write_files
from unwind_analysis.drift.compare import compare
from unwind_analysis.drift.documents import read_named_document
from unwind_analysis.openapi import to_openapi
from unwind_analysis.project import Project
from unwind_model.spec import Spec


def spec_of(root, files):
    return Project(write_files(root, files)).spec()


def test_an_endpoint_has_its_id_handler_parameters_and_every_contributing_line():
    endpoint = next(
        one for one in Project(SHOP).spec().to_data()["endpoints"] if one["path"].endswith("/pay")
    )
    assert endpoint["id"] == "endpoint:src/routes/orders.ts:POST /api/orders/{id}/pay"
    assert (endpoint["service"], endpoint["priority"], endpoint["confidence"]) == ("shop", "MUST", 0.95)
    assert endpoint["handler"]["id"] == "function:src/routes/orders.ts:payOrder"
    assert [(one["name"], one["in"], one["required"]) for one in endpoint["parameters"]] == [
        ("id", "path", True)
    ]
    assert [one["name"] for one in endpoint["middleware"]] == [
        "express.json()",
        "requireRole(…)",
        "validate(…)",
    ]
    assert [(one["role"], one["file"], one["line"]) for one in endpoint["provenance"]] == [
        ("registration", "src/routes/orders.ts", 19),
        ("mount", "src/app.ts", 10),
        ("mount", "src/app.ts", 17),
        ("constant", "src/config.ts", 1),
    ]


def test_output_is_byte_identical_across_runs_hash_seeds_and_locations(tmp_path):
    outputs = set()
    for seed in ("1", "2"):
        copy = shutil.copytree(SHOP, tmp_path / seed / "shop", ignore=shutil.ignore_patterns("node_modules"))
        outputs.add(run_unwind("spec", copy, "--json", env={"PYTHONHASHSEED": seed}).stdout)
    (output,) = outputs
    keys = [(one["service"], one["path"], one["method"]) for one in json.loads(output)["endpoints"]]
    assert len(keys) == 8 and keys == sorted(keys)
    assert str(tmp_path) not in output


def test_ids_carry_the_service_only_where_two_would_collide(root):
    shared = 'module.exports = require("express").Router().get("/health", () => {});'
    apps = {
        f"{name}.js": express_app('app.use(require("./shared"));', f'app.get("/{name}", f);') for name in "ab"
    }
    assert [one.id for one in spec_of(root, {"shared.js": shared, **apps}).endpoints] == [
        "endpoint:a.js:GET /a",
        "endpoint:shared.js:GET /health@project",
        "endpoint:b.js:GET /b",
        "endpoint:shared.js:GET /health@project-b",
    ]


def test_a_factory_called_from_two_entry_points_is_one_service(root):
    factory = 'module.exports = () => require("express")().get("/x", () => {});'
    spec = spec_of(
        root, {"make.js": factory, "server.js": 'require("./make")();', "index.js": 'require("./make")();'}
    )
    assert [one.id for one in spec.endpoints] == ["endpoint:make.js:GET /x"]


def test_a_route_registered_twice_in_a_file_is_one_endpoint_with_both_lines(root):
    (endpoint,) = spec_of(root, {"app.js": express_app('app.get("/x", a);', 'app.get("/x", b);')}).endpoints
    assert [one.line for one in endpoint.provenance] == [3, 4]


def test_methods_get_class_qualified_ids(root):
    code = express_app(
        "class A { list() {} }",
        "class B { list() {} }",
        'app.get("/a", new A().list).get("/b", new B().list);',
    )
    ids = [one.handler.id for one in spec_of(root, {"app.js": code}).endpoints]
    assert ids == ["method:app.js:A.list", "method:app.js:B.list"]


def test_conditions_and_assumptions_are_spelled_out_and_lower_the_confidence(root):
    code = express_app(
        'app.get(process.env.P || "/p", f);', 'if (process.env.ON === "1") app.get("/q/:n(\\\\d+)", f);'
    )
    assumed, conditional = spec_of(root, {"app.js": code}).endpoints
    assert (assumed.assumptions, assumed.confidence) == (["`P` has its default value"], 0.85)
    assert (conditional.conditions, conditional.confidence) == (['if `process.env.ON === "1"`'], 0.7)
    assert conditional.parameters[0].json_schema == {"type": "string", "pattern": r"^(?:\d+)$"}


def test_a_helper_s_caller_is_the_registration_only_if_it_also_passes_the_handler(root):
    code = express_app(
        "function add(options) { app[options.method](options.path, options.handler); }",
        'function mountAll(target, prefix) { target.use(prefix, express.Router().get("/y", () => {})); }',
        'add({ method: "get", path: "/x", handler() {} });',
        'mountAll(app, "/v1");',
    )
    first, second = spec_of(root, {"app.js": code}).endpoints
    assert [(one.role, one.line) for one in first.provenance] == [("registration", 4), ("constant", 6)]
    assert [(one.role, one.line) for one in second.provenance] == [("registration", 5)]


def test_each_file_has_the_tier_that_it_reached(root):
    files = {"app.js": express_app(), "other.js": "let x;", "a.test.js": "", "tool.py": "", "x.min.js": "1"}
    assert {one.path: one.tier for one in spec_of(root, files).files} == {
        "app.js": "evaluated",
        "other.js": "parsed",
        "a.test.js": "listed",
        "tool.py": "listed",
        "x.min.js": "skipped",
    }


def test_a_spec_reads_back_whole_with_fields_that_this_version_does_not_know():
    data = Project(SHOP).spec().to_data()
    data["endpoints"][0]["rationale"] = "kept"
    assert Spec.model_validate(data).to_data() == data


@pytest.mark.parametrize("case", load_cases(), ids=lambda case: case.title)
def test_the_export_is_valid_openapi_and_has_no_drift_from_its_code(case, root, tmp_path):
    exported = to_openapi(spec_of(root, case.files), "title")
    OpenAPIV31SpecValidator(exported).validate()
    (tmp_path / "exported.json").write_text(json.dumps(exported))
    read, _ = read_named_document(tmp_path / "exported.json", root)
    drift = compare(analyse(root, {}).routing, [read])
    assert not drift.missing and not drift.undocumented


def test_the_export_keeps_other_verbs_and_merges_paths_that_differ_only_in_names(root):
    code = express_app('app.all("/a/:x", f);', 'app.search("/a/:y", f);', 'app.get("/a/:z", f);')
    paths = to_openapi(spec_of(root, {"app.js": code}), "title")["paths"]
    assert list(paths) == ["/a/{x}"]
    assert list(paths["/a/{x}"]["x-unwind-methods"]) == ["ANY", "SEARCH"]
    assert paths["/a/{x}"]["get"]["parameters"][0]["name"] == "x"
    assert paths["/a/{x}"]["get"]["x-unwind-provenance"]["sources"] == ["app.js:5"]
