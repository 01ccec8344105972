/** Draw the extension's icon, and take the README's screenshots from the real editor. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Editor, REPOSITORY, until } from "../test/editor";

const MEDIA = join(REPOSITORY, "editors/vscode/media");
const SETTLE_MS = 1_500;

async function main(editor: Editor): Promise<void> {
  const settings = {
    "editor.lightbulb.enabled": "off",
    "editor.occurrencesHighlight": "off",
    "breadcrumbs.enabled": false,
    "window.commandCenter": false,
  };
  await editor.start({ hasUnwindOnPath: true, settings, scale: 1.5 });
  const { page } = editor;
  const shoot = async (name: string) => {
    await page.waitForTimeout(SETTLE_MS);
    await page.screenshot({ path: join(REPOSITORY, `docs/images/${name}.png`) });
  };
  await editor.find(".statusbar-item", "8 endpoints").click();
  await editor.see(".monaco-list-row", "POST /{id}/pay");
  await editor.miss(".statusbar-item", "Initializing");
  await editor.open("src/routes/orders.ts", 17, 20);

  await editor.hover("Middleware");
  await shoot("hover");

  await editor.run("View: Toggle Primary Side Bar Visibility");
  await editor.find(".codelens-decoration a", "POST /api/orders/{id}/pay").click();
  await editor.webview().locator("svg text", { hasText: "Update orders" }).click();
  await editor.isAt("orders.ts", 50);
  await shoot("flow");
  await editor.find(".tab", "Flow of POST").click({ button: "middle" });
  await editor.run("View: Toggle Primary Side Bar Visibility");

  await editor.run("Unwind: Show Entity Diagrams");
  await editor.webview().locator("svg", { hasText: "payOrder" }).waitFor();
  await shoot("entities");

  await editor.open("openapi.yaml", 76, 6);
  await editor.quickFix("Insert a handler");
  await editor.see(".monaco-list-row", "deleteById");
  await editor.open("src/routes/orders.ts", 19);
  await page.keyboard.press("F8");
  await editor.see(".marker-widget", "is not in openapi.yaml");
  await shoot("hole");

  await editor.open("src/routes/products.ts", 10);
  await page.keyboard.press("F8");
  await editor.see(".marker-widget", "This breaks clients");
  await until(async () => {
    await page.keyboard.press("Control+.");
    await editor.find(".action-widget .monaco-list-row", "Ignore").waitFor({ timeout: 3_000 });
  });
  await shoot("drift");

  const icon = await page
    .context()
    .browser()
    ?.newPage({ viewport: { width: 256, height: 256 } });
  await icon?.setContent(`<body style="margin: 0">${readFileSync(join(MEDIA, "icon.svg"), "utf8")}`);
  await icon?.screenshot({ path: join(MEDIA, "icon.png"), omitBackground: true });
}

const editor = new Editor();
void editor.attempt("screenshots", () => main(editor)).finally(() => editor.stop());
