"""The example shop with tagged docs."""

import json
import shutil

from tests.support import SHOP, in_process, write_files

ORDERS = "src/routes/orders.ts"
CREATE = f"endpoint:{ORDERS}:POST /api/orders"
HEALTH = "endpoint:src/app.ts:GET /health"
TABLE = "table:src/db/schema.ts:orders"
PAYING = f"operation:{ORDERS}:payOrder"
PAGE = "docs/unwind/layers/notes.md"
SPEC = "docs/unwind/spec.json"


def shop_in(folder):
    return shutil.copytree(
        SHOP, folder / "shop", ignore=shutil.ignore_patterns("node_modules", "openapi.yaml")
    )


def item(identity, *paragraphs, heading=None):
    return "\n\n".join(
        [f"## {heading or identity.split(':')[-1]}", f"<!-- unwind: {identity} -->", *paragraphs]
    )


def fenced(info, content):
    return f"```{info}\n{content if isinstance(content, str) else json.dumps(content, indent=2)}\n```"


def write_page(root, *items):
    write_files(root, {PAGE: ("\n\n".join(items) + "\n").encode()})


def save(root, name=SPEC):
    """Return the saved nodes by their ids."""
    assert "refused" not in (said := in_process("spec", root, "-o", root / name)), said
    data = json.loads((root / name).read_text())
    return {one["id"]: one for key in ("endpoints", "entities", "operations") for one in data[key]}


def findings(root):
    output = in_process("check", root, "--format", "json")
    listed = json.JSONDecoder().raw_decode(output, output.index("["))[0]
    return [(one["code"], one["severity"], one["message"]) for one in listed if one["path"].endswith(".md")]


def move_orders(root):
    (root / ORDERS).rename(root / "src/routes/sales.ts")
    app = root / "src/app.ts"
    for file in (app, *root.glob("src/routes/*.ts")):
        file.write_text(file.read_text().replace("/orders.js", "/sales.js"))
