/** Real VS Code for tests and screenshots: code-server with the built .vsix, driven in Chromium. */

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { type Browser, chromium, type FrameLocator, type Locator, type Page } from "playwright-core";
import which from "which";

export const REPOSITORY = resolve(__dirname, "../../..");
export const UNWIND = join(REPOSITORY, ".venv/bin/unwind");
const CODE_SERVER = join(REPOSITORY, ".editors/code-server");
const CHROMIUM = which.sync("chromium", { nothrow: true });
const TIMEOUT_MS = Number(process.env.EDITOR_TIMEOUT_MS ?? 90_000);

const QUIET_SETTINGS = {
  "workbench.startupEditor": "none",
  "workbench.colorTheme": "Default Dark Modern",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.tips.enabled": false,
  "window.menuStyle": "custom",
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.stickyScroll.enabled": false,
  "files.autoSave": "off",
  "files.refactoring.autoSave": false,
  "security.workspace.trust.startupPrompt": "never",
};

/** The reason to skip the browser tests, if there is one. CI must run them. */
export function skipReason(): string | false {
  const missing = !existsSync(CODE_SERVER)
    ? "code-server (run .ci/install-editors)"
    : !CHROMIUM && "chromium";
  if (missing && process.env.CI) {
    throw new Error(`CI needs ${missing}`);
  }
  return missing && `needs ${missing}`;
}

export interface Options {
  hasUnwindOnPath: boolean;
  isTrusted?: boolean;
  settings?: object;
  files?: Record<string, string>;
  scale?: number;
  /** Open a rebuild of the shop with this kit, and not the shop. */
  kit?: string;
}

export class Editor {
  readonly home = mkdtempSync(join(tmpdir(), "unwind-vscode-"));
  project = join(this.home, "shop");
  page!: Page;
  private settings: object = {};
  private server: ChildProcess | undefined;
  private browser: Browser | undefined;

  async start({
    hasUnwindOnPath,
    isTrusted = true,
    settings = {},
    files = {},
    scale = 1,
    kit,
  }: Options): Promise<void> {
    cpSync(join(REPOSITORY, "examples/shop"), this.project, {
      recursive: true,
      filter: (path) => basename(path) !== "node_modules",
    });
    symlinkSync(join(REPOSITORY, "examples/shop/node_modules"), join(this.project, "node_modules"));
    if (kit) {
      const spec = join(this.project, "docs/unwind/spec.json");
      execFileSync(UNWIND, ["spec", this.project, "-o", spec]);
      this.project = join(this.home, "new-shop");
      execFileSync(UNWIND, ["play", "generate", "--spec", spec, "--kit", kit, "--target", this.project]);
    }
    for (const [name, text] of Object.entries(files)) {
      write(join(this.project, name), text);
    }
    write(join(this.home, "data/User/settings.json"), JSON.stringify(QUIET_SETTINGS));
    this.configure(settings);
    const address = await this.serve(hasUnwindOnPath, isTrusted);
    this.browser = await chromium.launch({
      executablePath: CHROMIUM ?? "",
      args: ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    });
    this.page = await this.browser.newPage({
      viewport: { width: 1280, height: 760 },
      deviceScaleFactor: scale,
      permissions: ["clipboard-read", "clipboard-write"],
    });
    this.page.setDefaultTimeout(TIMEOUT_MS);
    const payload = JSON.stringify([
      ["openFile", `vscode-remote://${address}${this.project}/src/routes/orders.ts`],
    ]);
    await this.page.goto(`http://${address}/?folder=${this.project}&payload=${encodeURIComponent(payload)}`);
  }

  async stop(): Promise<void> {
    await this.browser?.close();
    if (this.server?.pid) {
      process.kill(-this.server.pid, "SIGKILL");
    }
    rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }

  /** Keep a picture of the window if the steps fail, and print the extension's log. */
  async attempt(name: string, steps: () => Promise<void>): Promise<void> {
    try {
      await steps();
    } catch (error) {
      await this.page?.screenshot({
        path: join(REPOSITORY, "dist/failures", `${name.replace(/\W+/g, "-")}.png`),
      });
      const logs = join(this.home, "data/logs");
      for (const file of readdirSync(logs, { recursive: true, encoding: "utf8" })) {
        if (file.endsWith("Unwind.log")) {
          console.error(readFileSync(join(logs, file), "utf8").slice(-3_000));
        }
      }
      throw error;
    }
  }

  /** Settings of the scope `machine` are read from this file alone. */
  configure(settings: object): void {
    this.settings = { ...this.settings, ...settings };
    write(join(this.home, "data/Machine/settings.json"), JSON.stringify(this.settings));
  }

  /** Find by text, in which the editor shows spaces as no-break spaces. */
  find(selector: string, text = ""): Locator {
    const pattern = text.replace(/[.*+?^${}()|[\]\\/]/g, "\\$&").replaceAll(" ", "\\s");
    return this.page
      .locator(selector, { hasText: new RegExp(pattern) })
      .filter({ visible: true })
      .first();
  }

  webview(): FrameLocator {
    return this.page.frameLocator("iframe.webview").frameLocator("#active-frame");
  }

  async see(selector: string, text = ""): Promise<void> {
    await this.find(selector, text).waitFor();
  }

  async miss(selector: string, text = ""): Promise<void> {
    await this.find(selector, text).waitFor({ state: "hidden" });
  }

  async run(command: string): Promise<void> {
    await this.pickFromPalette(`>${command}`, command);
  }

  /** An editor that an earlier command is still opening takes the focus, which closes the palette. */
  private async pickFromPalette(query: string, row: string): Promise<void> {
    await until(async () => {
      await this.page.keyboard.press("F1");
      await this.page.locator(".quick-input-box input").fill(query, { timeout: 10_000 });
      await this.find(".quick-input-list .monaco-list-row", row).click({ timeout: 10_000 });
    });
  }

  async choose(text: string): Promise<void> {
    await this.find(".quick-input-list .monaco-list-row", text).click();
  }

  async open(file: string, line: number, column = 1): Promise<void> {
    await this.pickFromPalette(`${join(this.project, file)}:${line}:${column}`, basename(file));
    await this.isAt(basename(file), line);
  }

  async isAt(name: string, line: number): Promise<void> {
    await this.see(".tab.active", name);
    await this.see(".statusbar-item", `Ln ${line},`);
  }

  /** A hover closes when the lines move, as they do when the lenses arrive. */
  async hover(text: string): Promise<void> {
    await until(async () => {
      await this.run("Show or Focus Hover");
      await this.find(".monaco-hover", text).waitFor({ timeout: 10_000 });
    });
  }

  /** The list is asked for once, and may be asked too early, so try until the action is in it. */
  async quickFix(title: string): Promise<void> {
    const action = this.find(".action-widget .monaco-list-row", title);
    await until(async () => {
      await this.page.keyboard.press("Escape");
      await this.page.keyboard.press("Control+.");
      await action.waitFor({ timeout: 3_000 });
    });
    // A layer over the list takes all clicks until the mouse has moved.
    await action.hover({ force: true });
    await action.click();
  }

  async copied(copy: () => Promise<void>): Promise<string> {
    await this.page.evaluate(() => navigator.clipboard.writeText(""));
    await copy();
    return until(
      async () => (await this.page.evaluate(() => navigator.clipboard.readText())) || Promise.reject(),
    );
  }

  /** The language servers among the processes that this editor started. */
  serverProcesses(): { pid: number; command: string }[] {
    const rows = execFileSync("ps", ["-eo", "pgid=,pid=,args="], { encoding: "utf8" }).matchAll(
      /^ *(\d+) +(\d+) (.*unwind lsp.*)$/gm,
    );
    return [...rows]
      .filter((row) => Number(row[1]) === this.server?.pid)
      .map((row) => ({ pid: Number(row[2]), command: row[3] ?? "" }));
  }

  read(file: string): string {
    return readFileSync(join(this.project, file), "utf8");
  }

  private async serve(hasUnwindOnPath: boolean, isTrusted: boolean): Promise<string> {
    const bin = join(this.home, "bin");
    mkdirSync(bin);
    if (hasUnwindOnPath) {
      symlinkSync(UNWIND, join(bin, "unwind"));
    }
    // The Python that made .venv comes first, since a version manager's shim needs the real HOME.
    const python = execFileSync(join(dirname(UNWIND), "python"), [
      "-c",
      "import sys; print(sys._base_executable)",
    ]);
    symlinkSync(python.toString().trim(), join(bin, "python3"));
    const others = (process.env.PATH ?? "")
      .split(delimiter)
      .filter((folder) => !existsSync(join(folder, "unwind")));
    const env = {
      ...process.env,
      HOME: this.home,
      PATH: [bin, ...others].join(delimiter),
      EXTENSIONS_GALLERY: "{}",
      // Keeps VS Code from taking PATH from a login shell.
      VSCODE_CLI: "1",
    };
    const node = join(CODE_SERVER, "bin/node");
    const entry = [
      join(CODE_SERVER, "share/code-server/out/node/entry.js"),
      `--user-data-dir=${join(this.home, "data")}`,
      `--extensions-dir=${join(this.home, "extensions")}`,
    ];
    execFileSync(node, [...entry, "--install-extension", join(REPOSITORY, "dist/unwind.vsix")], { env });
    const flags =
      "--bind-addr 127.0.0.1:0 --auth none --disable-telemetry --disable-update-check --disable-proxy".split(
        " ",
      );
    const server = spawn(node, [...entry, ...flags, ...(isTrusted ? ["--disable-workspace-trust"] : [])], {
      env,
      detached: true,
      stdio: ["ignore", "pipe", "ignore"],
    });
    this.server = server;
    let output = "";
    server.stdout.on("data", (text) => {
      output += text;
    });
    return until(
      async () => /http:\/\/(127\.0\.0\.1:\d+)/.exec(output)?.[1] ?? Promise.reject(new Error(output)),
    );
  }
}

export async function until<T>(attempt: () => Promise<T>): Promise<T> {
  const deadline = Date.now() + TIMEOUT_MS;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) {
        throw error;
      }
      await new Promise((done) => setTimeout(done, 100));
    }
  }
}

function write(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}
