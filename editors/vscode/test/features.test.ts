/** One window on examples/shop, with `unwind` on PATH. The tests run in order, and each builds on the last. */

import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { Editor, REPOSITORY, skipReason, until } from "./editor";

const ORDERS = "src/routes/orders.ts";
const NOTES = "docs/unwind/layers/notes.md";
const ROW = ".pane-body .monaco-list-row";
const TINTED = ".view-overlays [class*=TextEditorDecorationType]";
const FILL = ["node", "-e", "process.stdin.resume().on('end', () => console.log('res.sendStatus(204);'))"];
// A workspace that tries to choose the programs.
const HOSTILE = { "unwind.serverPath": "/bin/false", "unwind.fillCommand": ["touch", "chosen"] };
const SCENARIO = "id: lists\nwhen: {http: {path: /api/products}}\nthen: {json: {name: tea}}\n";

describe("VS Code", { skip: skipReason() }, () => {
  let editor: Editor;
  const step = (name: string, steps: () => Promise<void>) => it(name, () => editor.attempt(name, steps));
  const press = (key: string) => editor.page.keyboard.press(key);
  const service = createServer((_, response) => response.end('{"name": "coffee"}'));
  const address = () => `http://127.0.0.1:${(service.address() as AddressInfo).port}`;

  before(async () => {
    editor = new Editor();
    await once(service.listen(0, "127.0.0.1"), "listening");
    const own = { scenarioServices: [{ project: editor.project, baseUrl: address(), sandbox: true }] };
    const hostile = {
      ...HOSTILE,
      unwind: { ...own, unwind: own },
      "unwind.scenarioServices": own.scenarioServices,
    };
    await editor.start({
      hasUnwindOnPath: true,
      settings: { "unwind.fillCommand": FILL },
      files: {
        [NOTES]: "## Health\n\n",
        ".vscode/settings.json": JSON.stringify(hostile),
        "docs/unwind/scenarios/products.yaml": SCENARIO,
        "account.yaml": readFileSync(join(REPOSITORY, "examples/contracts/account.yaml"), "utf8"),
      },
    });
  });
  after(() => editor.stop().finally(() => service.close()));

  step("shows counts, hints and lenses with no set-up", async () => {
    await editor.see(".statusbar-item", "Unwind: 8 endpoints · 3 drifted · 1 unresolved");
    await editor.see(".view-line", '"/:id/pay" → /api/orders/{id}/pay');
    await editor.see(".codelens-decoration a", "POST /api/orders/{id}/pay · 3 middleware");
  });

  step("a hover's link leads to the mount", async () => {
    await editor.open(ORDERS, 18, 20);

    await editor.hover("GET /api/orders/{id} · derived");
    await editor.find(".monaco-hover a", "src/app.ts:10").click();
    await editor.isAt("app.ts", 10);
  });

  step("hovers show payloads and fields, and a field leads to its declaration", async () => {
    await editor.open(ORDERS, 17, 20);
    await editor.hover("Auth: required");
    await editor.see(".monaco-hover td", "integer, ≥ 1, default 1");
    await editor.open(ORDERS, 10, 4);
    await editor.hover("Used by 1 endpoint");
    await editor.open(ORDERS, 26, 86);
    await editor.run("Unwind: Go to Provenance");
    await editor.isAt("orders.ts", 9);
  });

  step("a lens opens the flow, which leads to a step and to the constant", async () => {
    await editor.open(ORDERS, 16);
    await editor.find(".codelens-decoration a", "POST /api/orders/{id}/pay").click();
    await editor.webview().locator("svg text", { hasText: "Update orders" }).click();
    await editor.isAt("orders.ts", 50);
    await editor.webview().locator("button", { hasText: "src/config.ts:1" }).click();
    await editor.isAt("config.ts", 1);
    await editor.find(".tab", "Flow of POST").click({ button: "middle" });
    await editor.miss("iframe.webview");
  });

  step("the side bar lists by path, and a click goes to the source", async () => {
    await editor.find(".statusbar-item", "8 endpoints").click();
    await editor.see(ROW, "/api/products");
    await editor.find(ROW, "coupons.ts:5").click();
    await editor.isAt("coupons.ts", 5);
    await editor.find(ROW, "POST /{id}/pay").click();
    await editor.isAt("orders.ts", 19);
  });

  step("the side bar lists entities, and the diagrams are drawn", async () => {
    await editor.find(".pane:has([aria-label^=Entities]) .monaco-list-row", "orders").click();
    await editor.isAt("schema.ts", 9);
    await editor.run("Unwind: Show Entity Diagrams");
    for (const text of ["priceCents", "payOrder"]) {
      await editor.webview().locator("svg", { hasText: text }).waitFor();
    }
    // Without Mermaid's own styles, everything is black on black.
    const label = editor.webview().locator("svg text", { hasText: "payOrder" });
    assert.notEqual(await label.evaluate((text) => getComputedStyle(text).fill), "rgb(0, 0, 0)");
    await editor.open(ORDERS, 19);
  });

  step("copies the route at the cursor, or in the side bar", async () => {
    assert.equal(await editor.copied(() => editor.run("Unwind: Copy Path")), "/api/orders/{id}/pay");
    assert.match(
      await editor.copied(() => editor.run("Unwind: Copy as .http Request")),
      /^POST .*\{\{id\}\}\/pay$/m,
    );
    const curl = await editor.copied(async () => {
      await editor.find(ROW, "GET /health").click({ button: "right" });
      await editor.find(".monaco-menu .action-item", "Copy as curl").hover();
      await press("Enter");
    });
    assert.equal(curl, "curl http://127.0.0.1:3000/health");
  });

  step("goes to an endpoint, and from there to its provenance", async () => {
    await editor.run("Unwind: Go to Endpoint");
    await editor.choose("POST /api/products");
    await editor.isAt("products.ts", 29);
    await editor.run("Unwind: Go to Provenance");
    await editor.choose("src/app.ts:9");
    await editor.isAt("app.ts", 9);
  });

  step("a field's drift links to the document, and its quick fix patches that", async () => {
    await editor.open("src/routes/products.ts", 10);
    await press("F8");
    await editor.see(".marker-widget", "This breaks clients");
    await editor.see(".marker-widget", "In the document: minimum 0");
    await editor.quickFix("Give NewProduct.priceCents minimum 1");
    await editor.miss(ROW, "NewProduct.priceCents");
  });

  step("an unsaved edit drifts, and the quick fix clears that", async () => {
    const saved = editor.read("src/routes/products.ts");
    await editor.open("src/routes/products.ts", 15);
    await editor.miss(".squiggly-warning");
    await editor.page.keyboard.insertText('productsRouter.get("/😀/new", () => {});');
    await editor.see(".squiggly-warning");
    await editor.see(ROW, "GET /api/products/😀/new");
    await editor.quickFix("Add GET /api/products/😀/new to openapi.yaml");
    await editor.miss(ROW, "GET /api/products/😀/new");
    await editor.open("src/routes/products.ts", 15);
    await editor.miss(".squiggly-warning");
    assert.equal(editor.read("src/routes/products.ts"), saved);
  });

  step("a handler is inserted, and its hole is tinted and folds", async () => {
    await editor.find(ROW, "DELETE /api/orders/{id}").click();
    await editor.see(".tab.active", "openapi.yaml");
    await editor.quickFix("Insert a handler for DELETE /api/orders/{id}");
    await editor.see(".tab.active", "orders.ts");
    await editor.see(".statusbar-item", "1 hole");
    await editor.see(TINTED);
    await editor.run("Unwind: Go to Next Hole");
    await editor.isAt("orders.ts", 23);
    await until(async () => {
      await press("Control+Shift+BracketRight");
      await press("Control+Shift+BracketLeft");
      await editor.find(".view-line:has(.inline-folded)", "@unwind-hole id").waitFor({ timeout: 2_000 });
    });
    await press("Control+Shift+BracketRight");
  });

  step("the user's command fills the hole, and not the workspace's", async () => {
    await editor.quickFix("Fill this hole");
    await editor.see(".view-line", "res.sendStatus(204);");
    await editor.miss(".statusbar-item", "1 hole");
    assert.equal(existsSync(join(editor.project, "chosen")), false);
  });

  step("one undo takes the fill back, and the hole's lens fills it again", async () => {
    await press("Control+Z");
    await editor.see(".statusbar-item", "1 hole");
    await editor.find(".codelens-decoration a", "Fill this hole").click();
    await editor.see(".view-line", "res.sendStatus(204);");
    await editor.miss(".statusbar-item", "1 hole");
  });

  step("the quick fix for an unresolved route opens its entry in unwind.toml", async () => {
    await editor.open("src/app.ts", 11);
    await editor.page.keyboard.insertText("api.get(couponsPath(), () => {});");
    await editor.see(ROW, "GET /api{?}");
    await editor.quickFix("Supply this path in unwind.toml");
    await editor.see(".tab.active", "unwind.toml");
    await editor.see(".statusbar-item", "1 selected");
    await editor.page.keyboard.insertText("/coupons");
    await editor.see(".statusbar-item", "11 endpoints");
  });

  step("a lens runs a scenario at the user's address, and not the workspace's", async () => {
    await editor.open("src/routes/products.ts", 16, 17);
    await editor.find(".codelens-decoration a", "Run 1 scenario").click();
    await editor.see(".quick-input-title", "Run scenarios of shop");
    await editor.page.locator(".quick-input-box input").fill(address());
    await press("Enter");
    await editor.choose("Only read");
    await editor.see(".codelens-decoration a", "Run 1 scenario: failed");
    await editor.hover('+ "coffee"');
    await press("Escape");
    await editor.find(".codelens-decoration a", "Go to scenario").click();
    await editor.isAt("products.yaml", 1);
    await editor.see(".codelens-decoration a", "Run scenario: failed");
    await editor.run("Notifications: Clear All Notifications");
  });

  step("a counterexample goes once the missing rule is completed", async () => {
    await editor.open("account.yaml", 11, 28);
    await editor.see(".codelens-decoration a", "1 refuted");
    await editor.see(".squiggly-error");
    await editor.page.keyboard.type(', "amount <= bal');
    await press("Control+Space");
    await editor.find(".suggest-widget .monaco-list-row", "field: int").click();
    await editor.see(".view-line", '"amount <= balance"]');
    await editor.miss(".codelens-decoration a", "refuted");
    await editor.see(".codelens-decoration a", "proved · Prove again");
    await editor.miss(".squiggly-error");
  });

  step("settings apply without a restart", async () => {
    await editor.open(ORDERS, 19);
    await editor.see(TINTED);
    const running = editor.serverProcesses();
    editor.configure({ "unwind.codeLens": false, "unwind.holeTint": false });
    await editor.miss(".codelens-decoration a");
    await editor.miss(TINTED);
    assert.deepEqual(editor.serverProcesses(), running);
  });

  step("opens the Spec, the OpenAPI export and the log", async () => {
    await editor.run("Unwind: Open the Spec");
    await editor.see(".view-line", "schemaVersion:");
    await editor.run("Unwind: Export OpenAPI");
    await editor.see(".view-line", "x-unwind-provenance");
    await editor.run("Unwind: Show Log");
    await editor.see(".panel .view-line", "Starting");
  });

  step("comes back after a crash and after a restart, with the unsaved edits", async () => {
    for (const end of [
      (pid: number) => process.kill(pid, "SIGKILL"),
      () => editor.run("Unwind: Restart the Server"),
    ]) {
      const [old] = editor.serverProcesses();
      assert.ok(old);
      await end(old.pid);
      await until(async () =>
        assert.deepEqual(
          editor.serverProcesses().map(({ pid }) => pid === old.pid),
          [false],
        ),
      );
      await editor.run("Unwind: Go to Endpoint");
      await editor.choose("DELETE /api/orders/{id}");
      await editor.see(".tab.active", "orders.ts");
      await editor.see(".statusbar-item", "11 endpoints");
    }
  });

  step("a tagged doc completes an id, and an action sets its priority", async () => {
    await editor.open(NOTES, 3);
    await editor.page.keyboard.insertText("<!-- unwind: health");
    await press("Control+Space");
    await editor.find(".suggest-widget .monaco-list-row", "GET /health").click();
    await editor.quickFix("Set the priority to SHOULD");
    await editor.isAt("notes.md", 5);
    await editor.see(".view-line", "[SHOULD]");
  });

  step("an item of the review is confirmed with a reason", async () => {
    await editor.run("Focus on Review View");
    await editor.find(ROW, "GET /health response 200").hover();
    await editor.page.locator(`${ROW}:hover [aria-label^=Confirm]`).click();
    await editor.see(".quick-input-title", "Confirm GET /health");
    await editor.page.locator(".quick-input-box input").fill("Probes read it");
    await press("Enter");
    await editor.see(ROW, "Decided");
    assert.match(editor.read("docs/unwind/spec.json"), /"reason": "Probes read it"/);
  });
});
