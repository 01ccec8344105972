"""Proposals follow a project's features, however its folders are laid out."""

import os
import random
import subprocess
import sys

import pytest

from tests.slices.support import endpoint, entity, scanned, spec_of
from tests.support import ROOT
from unwind_analysis.slices.inventory import Inventory
from unwind_analysis.slices.proposing import propose
from unwind_analysis.slices.reading import Slices

FEATURES = ("invoices", "order_items", "repositories")


def resource(name, routes, tables, prefix="", **parts):
    table = f"table:{tables}:{name}"
    calls = (f"GET {prefix}/{name}", f"POST {prefix}/{name}", f"GET {prefix}/{name}/{{id}}")
    return [endpoint(f"endpoint:{routes}:{one}", table, **parts) for one in calls], entity(table)


def project(resources, operations=()):
    endpoints, entities = zip(*resources, strict=True)
    listed = [one for own in endpoints for one in own]
    return {"endpoints": listed, "entities": list(entities), "operations": list(operations)}


def proposed(data, imports=None, limit=None):
    inventory = Inventory(spec_of(data))
    slices = propose(
        inventory, lambda file: (imports or {}).get(file, ()), Slices({}, {}, []), (), limit
    ).slices
    assert sorted(one for own in slices for one in own.members) == sorted(inventory.nodes)
    return {one.id: one for one in slices}


@pytest.mark.parametrize(
    ("routes", "tables"),
    [
        ("src/{}/routes.ts", "src/{}/model.ts"),
        ("app/controllers/{}_controller.rb", "db/schema.rb"),
        ("src/main/java/com/acme/shop/web/{}Controller.java", "src/main/java/com/acme/shop/model/All.java"),
        ("frontdoor/{}.py", "tables.py"),
        ("main.py", "main.py"),
    ],
)
def test_any_layout_is_cut_by_feature(routes, tables):
    slices = proposed(project(resource(one, routes.format(one), tables.format(one)) for one in FEATURES))
    assert list(slices) == ["invoices", "order-items", "repositories"]
    for one in slices.values():
        assert (len(one.members), one.cohesion, one.seams) == (4, 1, [])


def apps(names=("billing", "stock", "people"), size=4):
    """Each has its tables, and routes that a shared helper registers for it."""
    resources = []
    for app in names:
        for name in (f"{app}_{word}s" for word in ("card", "note", "plan", "rule")[:size]):
            endpoints, table = resource(name, "helpers/crud.py", f"{app}/models.py")
            for one in endpoints:
                one["provenance"].append({"role": "mount", "file": f"{app}/urls.py"})
            resources.append((endpoints, table))
    return project(resources)


def test_apps_are_slices_with_the_routes_that_a_helper_registers_for_them():
    found = {name: (one.paths, len(one.members)) for name, one in proposed(apps()).items()}
    assert found == {name: ([f"{name}/"], 16) for name in ("billing", "stock", "people")}


@pytest.mark.parametrize("limit", [2, 8])
def test_an_app_that_is_too_large_is_divided_within_itself(limit):
    for name, one in proposed(apps(), limit=limit).items():
        assert len(one.members) <= limit
        assert all(name.partition("-")[0] in member for member in one.members)


def test_a_helper_goes_to_the_slice_that_imports_it_and_an_import_is_a_seam():
    helper = "operation:tools/tax.py:rate"
    data = project((resource(one, f"{one}/api.py", f"{one}/db.py") for one in FEATURES), [scanned(helper)])
    assert helper not in proposed(data)["repositories"].members
    slices = proposed(data, {"repositories/api.py": ["tools/tax.py", "order_items/db.py"]})
    assert helper in slices["repositories"].members
    assert [(one.slice, one.imports) for one in slices["repositories"].seams] == [("order-items", 1)]


def test_a_package_that_is_a_layer_is_no_seam():
    data = project(resource(one, f"api/{one}.go", f"model/{one}.go") for one in FEATURES)
    assert not any(one.seams for one in proposed(data, {"api/invoices.go": ["model/"]}).values())


def test_two_services_with_like_tables_share_no_seam():
    data = project(
        resource("users", f"{one}/api.py", f"{one}/db.py", f"/{one}") for one in ("billing", "stock")
    )
    data["entities"] += [entity(f"table:{one}/db.py:orders", "users") for one in ("billing", "stock")]
    assert {name: one.seams for name, one in proposed(data).items()} == {"billing": [], "stock": []}


def test_a_spec_of_contracts_is_cut_by_entity():
    names = ("Project", "Todo")
    operations = [{"name": verb + one, "entity": one} for one in names for verb in ("add", "close")]
    assert list(
        proposed({"entities": [{"id": one, "name": one} for one in names], "operations": operations})
    ) == ["project", "todo"]


def test_a_handler_that_all_apps_share_stays_with_its_own_folder():
    data, shared = apps(), "operation:stock/generic.py:ListView.get"
    data["operations"] = [scanned(shared, endpoints=[one["id"] for one in data["endpoints"]])]
    assert shared in proposed(data)["stock"].members


def test_the_order_of_the_spec_changes_nothing():
    data = apps()
    before = proposed(data, limit=7)
    for key in ("endpoints", "entities"):
        random.Random(1).shuffle(data[key])
    assert proposed(data, limit=7) == before


def test_the_hash_seed_changes_nothing():
    code = "from tests.slices.test_proposing import *; print(proposed(apps(), limit=3))"
    environments = ({**os.environ, "PYTHONHASHSEED": one} for one in "12")
    printed = {
        subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, env=one) for one in environments
    }
    assert len(printed) == 1
