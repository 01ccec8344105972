/** A new user with no `unwind` on PATH, in a workspace that is not trusted. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, before, describe, it } from "node:test";
import { Editor, skipReason, UNWIND, until } from "./editor";

const TOAST = ".notification-toast";

describe("VS Code, the first time", { skip: skipReason() }, () => {
  let editor: Editor;
  const step = (name: string, steps: () => Promise<void>) => it(name, () => editor.attempt(name, steps));
  const runsFrom = (folder: string) =>
    until(async () => assert.ok(editor.serverProcesses()[0]?.command.includes(folder)));

  before(async () => {
    editor = new Editor();
    const settings = { "unwind.pythonPath": "/no/python", "unwind.fillCommand": ["true"] };
    await editor.start({ hasUnwindOnPath: false, isTrusted: false, settings });
  });
  after(() => editor.stop());

  step("offers the install, and says what to do without a Python", async () => {
    await editor.find(`${TOAST} .monaco-button`, "Install").click();
    await editor.see(TOAST, "/no/python, which is not Python 3.11 or later. Correct it or clear it.");
  });

  step("installs the bundled wheel with progress, and starts it", async () => {
    editor.configure({ "unwind.pythonPath": "", "editor.lineNumbers": "off" });
    await editor.miss(".line-numbers", "19");
    await editor.find(`${TOAST} .monaco-button`, "Try Again").click();
    await editor.see(TOAST, "Installing Unwind");
    await editor.find(".statusbar-item", "8 endpoints").waitFor({ timeout: 300_000 });
    await editor.see(".view-line", "→ /api/orders/{id}/pay");
    await runsFrom("globalStorage/unwind.unwind/server-");
    const python = editor.serverProcesses()[0]?.command.match(/^\S*server-\S*python\S*/)?.[0] ?? "";
    execFileSync(python, ["-c", "import z3"]);
  });

  step("fills no hole in Restricted Mode", async () => {
    await editor.open("openapi.yaml", 76, 6);
    await editor.quickFix("Insert a handler");
    await editor.see(".statusbar-item", "1 hole");
    await editor.run("Unwind: Go to Next Hole");
    await editor.isAt("orders.ts", 23);
    await editor.quickFix("Fill this hole");
    await editor.see(TOAST, "Trust the workspace first");
  });

  step("the path in the settings comes first, and a wrong one is reported", async () => {
    editor.configure({ "unwind.serverPath": "./unwind" });
    await editor.see(TOAST, "./unwind, which is not the absolute path of a program");
    editor.configure({ "unwind.serverPath": UNWIND });
    await runsFrom(UNWIND);
    await editor.see(".statusbar-item", "9 endpoints");
  });
});
