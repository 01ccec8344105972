/** Draw the extension's icon, and take the README's screenshots from the real editor. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Editor, REPOSITORY, until } from "../test/editor";

const MEDIA = join(REPOSITORY, "editors/vscode/media");
const SETTLE_MS = 1_500;
const OPTIONS = {
  hasUnwindOnPath: true,
  scale: 1.5,
  settings: {
    "editor.lightbulb.enabled": "off",
    "editor.occurrencesHighlight": "off",
    "breadcrumbs.enabled": false,
    "window.commandCenter": false,
  },
};

const SCENARIOS = `- id: scenario:orders:pay-once
  covers: ["endpoint:src/routes/orders.ts:POST /api/orders/{id}/pay"]
  given: {auth: customer}
  steps:
    - when: {http: {method: POST, path: /api/orders, json: {productId: 1}}}
      capture: {orderId: $.id}
    - when: {http: {method: POST, path: "/api/orders/\${orderId}/pay", json: {method: card}}}
      then: {status: 200, json: {status: settled}}
- id: scenario:orders:pay-unknown
  given: {auth: customer}
  when: {http: {method: POST, path: /api/orders/999/pay, json: {method: card}}}
  then: {status: 409}
- id: scenario:orders:list
  given: {auth: customer}
  when: {http: {path: /api/orders}}
  then: {status: 200}
`;

const TAGGED = `## orders

<!-- unwind: table:src/db/schema.ts:orders -->

[SHOULD] Finance reads it.

\`\`\`sql
CREATE TABLE orders (
  id INTEGER PRIMARY KEY,
  product_id INTEGER NOT NULL,
  quantity DECIMAL NOT NULL,
  status TEXT NOT NULL
);
\`\`\`

## POST /api/orders/{id}/pay

<!-- unwind: endpoint:src/routes/orders.ts:POST /api/orders/{id}/pay -->

[MUST] The bank repeats its callbacks, and the 409 keeps an order from being paid twice.
`;

async function shoot(editor: Editor, name: string): Promise<void> {
  await editor.page.waitForTimeout(SETTLE_MS);
  await editor.page.screenshot({ path: join(REPOSITORY, `docs/images/${name}.png`) });
}

async function shop(editor: Editor): Promise<void> {
  await editor.start(OPTIONS);
  const { page } = editor;
  await editor.find(".statusbar-item", "8 endpoints").click();
  await editor.see(".monaco-list-row", "POST /{id}/pay");
  await editor.miss(".statusbar-item", "Initializing");
  await editor.open("src/routes/orders.ts", 17, 20);

  await editor.hover("Middleware");
  await shoot(editor, "hover");

  await editor.run("View: Toggle Primary Side Bar Visibility");
  await editor.find(".codelens-decoration a", "POST /api/orders/{id}/pay").click();
  await editor.webview().locator("svg text", { hasText: "Update orders" }).click();
  await editor.isAt("orders.ts", 50);
  await shoot(editor, "flow");
  await editor.find(".tab", "Flow of POST").click({ button: "middle" });
  await editor.run("View: Toggle Primary Side Bar Visibility");

  await editor.run("Unwind: Show Entity Diagrams");
  await editor.webview().locator("svg", { hasText: "payOrder" }).waitFor();
  await shoot(editor, "entities");

  await editor.open("openapi.yaml", 76, 6);
  await editor.quickFix("Insert a handler");
  await editor.see(".monaco-list-row", "deleteById");
  await editor.open("src/routes/orders.ts", 19);
  await page.keyboard.press("F8");
  await editor.see(".marker-widget", "is not in openapi.yaml");
  await shoot(editor, "hole");

  await editor.open("src/routes/products.ts", 10);
  await page.keyboard.press("F8");
  await editor.see(".marker-widget", "This breaks clients");
  await until(async () => {
    await page.keyboard.press("Control+.");
    await editor.find(".action-widget .monaco-list-row", "Ignore").waitFor({ timeout: 3_000 });
  });
  await shoot(editor, "drift");

  const icon = await page
    .context()
    .browser()
    ?.newPage({ viewport: { width: 256, height: 256 } });
  await icon?.setContent(`<body style="margin: 0">${readFileSync(join(MEDIA, "icon.svg"), "utf8")}`);
  await icon?.screenshot({ path: join(MEDIA, "icon.png"), omitBackground: true });
}

async function rebuild(editor: Editor): Promise<void> {
  // The libraries are not installed, which TypeScript would mark in every file.
  const settings = {
    ...OPTIONS.settings,
    "typescript.validate.enable": false,
    "js/ts.validate.enabled": false,
  };
  await editor.start({ ...OPTIONS, settings, kit: "hono-drizzle-zod" });
  await editor.find(".statusbar-item", "% rebuilt").click();
  await editor.see(".monaco-list-row", "MUST nodes");
  for (const view of ["Endpoints", "Entities", "Findings"]) {
    await editor.find(".pane-header", view).click();
  }

  const orders = "src/routes/orders.ts";
  const lines = editor.read(orders).split("\n");
  const line = lines.findIndex((one) => one.includes('path: "/api/orders/{id}/pay"')) + 1;
  await editor.open(orders, line, (lines[line - 1] ?? "").lastIndexOf('"') + 1);
  await editor.page.keyboard.type("ment");
  await editor.see(".codelens-decoration a", "different: 1 difference");
  await editor.open(orders, line - 5);
  await editor.page.keyboard.press("F8");
  await editor.see(".marker-widget", "is served as");
  await shoot(editor, "verify");

  await editor.find(".codelens-decoration a", "different").click();
  await editor.see(".quick-input-list .monaco-list-row", "Spec node");
  await editor.choose("legacy line");
  await editor.see(".view-line", "ordersRouter.post");
}

async function scenarios(editor: Editor): Promise<void> {
  const files = {
    "docs/unwind/scenarios/orders.yaml": SCENARIOS,
    "docs/unwind/scenarios/parity.yaml": "identities: {customer: {bearer: customer}}\n",
  };
  await editor.start({ ...OPTIONS, files });
  const options = { cwd: editor.project, env: { ...process.env, PORT: "0" } };
  const service = spawn(process.execPath, ["--import", "tsx", "src/server.ts"], options);
  try {
    const [said] = await once(service.stdout, "data");
    await editor.see(".codelens-decoration a", "Run 2 scenarios");
    await editor.run("Unwind: Run All Scenarios");
    await editor.see(".quick-input-title", "Run scenarios of shop");
    await editor.page.locator(".quick-input-box input").fill(/http\S+/.exec(String(said))?.[0] ?? "");
    await editor.page.keyboard.press("Enter");
    await editor.choose("It is a sandbox");
    await editor.see(".codelens-decoration a", "1 failed, 1 passed");
  } finally {
    service.kill();
  }
  await editor.run("Notifications: Clear All Notifications");
  await editor.run("View: Toggle Primary Side Bar Visibility");
  await editor.page.setViewportSize({ width: 1280, height: 1000 });
  await editor.open("src/routes/orders.ts", 43);
  await editor.page.keyboard.press("F8");
  await editor.see(".marker-widget", "settled");
  await editor.page.mouse.move(640, 200);
  for (let notch = 0; notch < 4; notch++) {
    await editor.page.mouse.wheel(0, -200);
    await editor.page.waitForTimeout(200);
  }
  await shoot(editor, "scenarios");
}

async function contracts(editor: Editor): Promise<void> {
  const account = readFileSync(join(REPOSITORY, "examples/contracts/account.yaml"), "utf8");
  await editor.start({ ...OPTIONS, files: { "account.yaml": account.replace(/^#.*\n/, "") } });
  await editor.see(".statusbar-item", "8 endpoints");
  await editor.run("View: Toggle Primary Side Bar Visibility");
  await editor.run("View: Close All Editors");
  await editor.open("account.yaml", 1);
  await editor.see(".codelens-decoration a", "1 refuted");
  await editor.page.setViewportSize({ width: 1280, height: 560 });
  await editor.page.keyboard.press("F8");
  await editor.see(".marker-widget", "balance");
  await shoot(editor, "contracts");
}

async function tagged(editor: Editor): Promise<void> {
  const page = "docs/unwind/layers/orders.md";
  const settings = { ...OPTIONS.settings, "editor.hover.above": false };
  await editor.start({ ...OPTIONS, settings, files: { [page]: TAGGED } });
  await editor.page.setViewportSize({ width: 1280, height: 860 });
  await editor.see(".statusbar-item", "8 endpoints");
  await editor.run("View: Toggle Primary Side Bar Visibility");
  await editor.run("View: Close All Editors");
  await editor.open(page, 1);
  await editor.see(".squiggly-info");
  await editor.page.keyboard.press("F8");
  await editor.see(".marker-widget", "doc-conflict");
  await editor.find(".view-line", "unwind: endpoint").click({ position: { x: 400, y: 8 } });
  await editor.hover("Priority MUST");
  await shoot(editor, "tagged-docs");
}

/** Names on the command line choose among the windows. */
async function main(): Promise<void> {
  const wanted = process.argv.slice(2);
  for (const [name, steps] of Object.entries({ shop, rebuild, scenarios, contracts, tagged })) {
    if (!wanted.length || wanted.includes(name)) {
      const editor = new Editor();
      await editor.attempt(name, () => steps(editor)).finally(() => editor.stop());
    }
  }
}

void main();
