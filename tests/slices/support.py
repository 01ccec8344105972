"""A small Spec as a scan would write it, and the files of its slices."""

import json

from unwind_analysis.slices.cutting import cut_fragment
from unwind_analysis.slices.fragments import parse_fragment
from unwind_analysis.slices.inventory import inventory_of
from unwind_analysis.slices.reading import read_slices
from unwind_analysis.slices.scopes import stamp_of_scope
from unwind_analysis.slices.status import statuses_of
from unwind_model.slices import Slice
from unwind_model.spec import Spec

USERS, ORDERS = "table:users/models.py:users", "table:orders/models.py:orders"
LIST_USERS, LIST_ORDERS = "endpoint:users/views.py:GET /users", "endpoint:orders/views.py:GET /orders"
REFUND, PAY_BACK = "endpoint:orders/refunds.py:POST /orders/refunds", "operation:orders/refunds.py:pay_back"


def scanned(identity, line=1, **parts):
    provenance = [{"origin": "scanned", "extractor": "test", "file": identity.split(":")[1], "line": line}]
    return {"id": identity, **parts, "confidence": 0.9, "provenance": provenance}


def endpoint(identity, *entities, **parts):
    method, path = identity.split(":")[2].split()
    return scanned(identity, method=method, path=path, entities=list(entities), **parts)


def entity(identity, *refers_to):
    name = identity.rpartition(":")[2]
    types = {"id": "integer"} | {f"{one}_id": f"ref({one})" for one in refers_to}
    fields = [{"name": field, "type": kind, "evidence": "orm"} for field, kind in types.items()]
    return scanned(identity, name=name.title(), table=name, fields=fields)


def shop():
    steps = [
        {"kind": "write", "target": ORDERS, "values": {"line": "1"}, "file": "orders/refunds.py", "line": 3}
    ]
    page = {"200": {"$ref": "#/schemas/Page"}}
    data = {
        "endpoints": [
            endpoint(LIST_USERS, USERS, responses=page),
            endpoint(LIST_ORDERS, ORDERS, USERS, responses=page),
            endpoint(REFUND, ORDERS, handling={"kind": "sequence", "operation": PAY_BACK}),
        ],
        "entities": [entity(USERS), entity(ORDERS, "users")],
        "operations": [scanned(PAY_BACK, name="pay_back", endpoints=[REFUND], steps=steps)],
        "schemas": {
            "Page": {"type": "object", "properties": {"line": {"type": "integer", "x-unwind": {"line": 1}}}}
        },
    }
    return spec_of(data).to_data()


def spec_of(data):
    return Spec.model_validate(data)


def node(data, identity):
    return next(
        one for key in ("endpoints", "entities", "operations") for one in data[key] if one["id"] == identity
    )


def encoded(data):
    return json.dumps(data).encode()


def sliced(data, names=("orders", "users")):
    """Each slice has the folder of its name."""
    files = {f"slices/{one}/slice.json": encoded({"paths": [one]}) for one in names}
    spec = spec_of(data)
    slices = read_slices(files, spec)
    for name in names:
        members = {one: inventory_of(spec).digest(one) for one in sorted(slices.members(name))}
        stamp = {"scope": stamp_of_scope(Slice(paths=[name]))}
        files[f"slices/{name}/slice.json"] = encoded({"paths": [name], "members": members, "stamp": stamp})
    return files


def cut(data, files, *names):
    """Save the fragments, and return the last cutting."""
    spec = spec_of(data)
    for name in names:
        path = f"slices/{name}/spec.fragment.json"
        old = parse_fragment(files[path]) if path in files else None
        cutting = cut_fragment(inventory_of(spec), data, read_slices(files, spec).members(name), old)
        files[path] = encoded(cutting.data)
    return cutting


def edit(files, path, change):
    data = json.loads(files[f"slices/{path}.json"])
    change(data)
    files[f"slices/{path}.json"] = encoded(data)


def status(data, files):
    return {one.id: one for one in statuses_of(spec_of(data), files).slices}
