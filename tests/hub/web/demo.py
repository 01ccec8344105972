"""A team's first days with the example shop, on the real server, for the browser's test and the screenshots.

`python -m tests.hub.web.demo` prints the address and the tokens as JSON, and serves until its input ends.
"""

import json
import os
import re
import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from tests.hub.server import running_server
from tests.support import ROOT, invoke, write_files
from unwind_analysis.workspace.artifacts import artifacts_in

USERS = ("tech-lead", "backend-dev", "platform-dev", "product-owner")
SPEC = "docs/unwind/spec.json"
PAY = "endpoint:src/routes/orders.ts:POST /api/orders/{id}/pay"

_AREAS = ("customers", "invoices", "shipments")
_WRITTEN = {
    "POST /api/orders/{id}/pay": (
        "[MUST] The bank repeats its callbacks, and the 409 keeps an order from being paid twice.\n\n"
        "| Method | Settles |\n|---|---|\n| `card` | At once |\n| `transfer` | Within two working days |"
    ),
    "POST /api/orders": "[MUST] The mobile app shows the 422's message as it is.",
    "GET /api/orders": "[SHOULD] Only the support desk lists orders, and it could use a report.",
    "GET /api/orders/{id}": "The confirmation mail links to it.",
    "GET /api/products": "[MUST] Two price comparison sites poll it each hour.",
    "POST /api/products": "Buyers add products by hand, a few each week.",
    "GET /api/products/{id}": "Old newsletters link to these ids, so they must outlast the rebuild.",
    "GET /api/customers": "[DON'T] The CRM has replaced it.",
    "POST /api/customers": "The checkout signs a customer up with their first order.",
    "GET /api/shipments": "The warehouse prints its lists from it.",
}


def tell_story(server, root):
    """Return each user's client."""
    server.team("billing", USERS[0])
    team = server.team("shop", *USERS)

    def push(user, message):
        team[user].push(dict(artifacts_in(root)), message=message)

    def claim(user, slice_id):
        path = team[user].json("POST", f"/api/projects/shop/slices/{slice_id}/claim")["path"]
        write_files(root, {f"docs/unwind/{path}": team[user].get(f"/api/projects/shop/files/{path}").content})

    for command in (f"spec -o {SPEC}", "slices propose --save", "docs seed", "gaps --save"):
        run(command)
    push("tech-lead", "Scan the shop, and cut it into slices")
    for user, slice_id in (
        ("backend-dev", "orders"),
        ("platform-dev", "products"),
        ("tech-lead", "customers"),
    ):
        claim(user, slice_id)
    _document(root)
    run(f"spec -o {SPEC}")
    push("backend-dev", "Say what orders and products must keep")
    _answer(root)
    push("product-owner", "Take in the answer from finance")
    run("slices specify --slice orders --slice products --slice customers --slice invoices")
    run("slices accept products --by product-owner")
    run("slices accept customers --by product-owner")
    push("tech-lead", "Specify four slices, and accept two")
    run(f"play generate --spec {SPEC} --kit hono-drizzle-zod --target ../new --slice products")
    run(f"play verify --spec {SPEC} --target ../new --slice products", codes=(0, 1))
    push("platform-dev", "Rebuild products with Hono")
    _disagree(root)
    push("backend-dev", "Note what the bank and support have said")
    return team


def run(command, codes=(0,)):
    done = invoke(*command.split())
    assert done.exit_code in codes, done.output


def _make_shop(root):
    shutil.copytree(ROOT / "examples/shop", root, ignore=shutil.ignore_patterns("node_modules", "*.yaml"))
    added = Path(__file__).with_name("shop.md").read_text()
    write_files(root, dict(re.findall(r"^```ts (\S+)\n(.*?)^```", added, re.MULTILINE | re.DOTALL)))
    app = root / "src/app.ts"
    imports = "".join(f'import {{ router as {one} }} from "./{one}/routes.js";\n' for one in _AREAS)
    mounts = "".join(f'  api.use("/{one}", {one});\n' for one in _AREAS)
    app.write_text(imports + app.read_text().replace("\n  const app", f"{mounts}\n  const app"))


def _document(root):
    for page in root.glob("docs/unwind/layers/**/*.md"):
        text = page.read_text()
        for title, words in _WRITTEN.items():
            text = re.sub(rf":{re.escape(title)} -->\n\n>.*\n", rf"\g<0>\n{words}\n", text)
        page.write_text(text)


def _answer(root):
    gaps = json.loads((root / "docs/unwind/gaps/register.json").read_text())["gaps"]
    rate = next(one["id"] for one in gaps if "1.19" in one["question"])
    answer = {
        "role": "finance",
        "gap": rate,
        "answer": "It adds the standard rate of VAT.",
        "verdict": "keep",
    }
    write_files(root, {"docs/unwind/interviews/responses/finance.json": json.dumps(answer)})
    run("gaps --ingest")


def _disagree(root):
    """Two people reword one rationale, and a second page tags a node differently."""
    for path, rationale in (
        (SPEC, "The bank repeats a callback for up to three days, so a second payment must get a 409."),
        (
            "docs/unwind/slices/orders/spec.fragment.json",
            "The new bank expects a 200 for a repeated callback.",
        ),
    ):
        data = json.loads(text := (root / path).read_text())
        next(one for one in data["endpoints"] if one["id"] == PAY)["rationale"] = rationale
        (root / path).write_text(json.dumps(data, indent=2, ensure_ascii=text.isascii()) + "\n")
    anchor = "<!-- unwind: endpoint:src/routes/orders.ts:GET /api/orders -->"
    page = f"# Support\n\n## Finding an order\n\n{anchor}\n\n[MUST] We open this list on every call.\n"
    write_files(root, {"docs/unwind/slices/orders/docs/support.md": page})


def main():
    with tempfile.TemporaryDirectory() as name, running_server(Path(name, "data")) as server:
        os.environ.update({f"XDG_{one}_HOME": f"{name}/{one}" for one in ("CONFIG", "CACHE", "STATE")})
        _make_shop(root := Path(name, "shop"))
        with chdir(root):
            team = tell_story(server, root)
        tokens = {user: client.token for user, client in (team | {"admin": server.admin}).items()}
        print(json.dumps({"url": server.url, "tokens": tokens}), flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    main()
