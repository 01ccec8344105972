/** The team server's web UI in Chromium, for tests and screenshots. It shares the extension's tools. */

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { type Browser, chromium, type Page } from "playwright-core";
import which from "which";
import { REPOSITORY } from "./editor";

const CHROMIUM = which.sync("chromium", { nothrow: true });
const TIMEOUT_MS = 60_000;

export function siteSkipReason(): string | false {
  if (!CHROMIUM && process.env.CI) {
    throw new Error("CI needs chromium");
  }
  return !CHROMIUM && "needs chromium";
}

export class Site {
  url = "";
  tokens: Record<string, string> = {};
  page!: Page;
  /** Errors in the console, as of a broken content security policy, and requests to other hosts. */
  readonly faults: string[] = [];
  private server: ChildProcess | undefined;
  private browser: Browser | undefined;

  async start(scale = 1): Promise<void> {
    const server = spawn(join(REPOSITORY, ".venv/bin/python"), ["-m", "tests.hub.web.demo"], {
      cwd: REPOSITORY,
      stdio: ["pipe", "pipe", "inherit"],
    });
    this.server = server;
    const lines = createInterface(server.stdout)[Symbol.asyncIterator]();
    this.browser = await chromium.launch({
      executablePath: CHROMIUM ?? "",
      args: ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    });
    const ready = await lines.next();
    if (ready.done) {
      throw new Error("the server did not start");
    }
    ({ url: this.url, tokens: this.tokens } = JSON.parse(ready.value));
    this.page = await this.browser.newPage({
      baseURL: this.url,
      viewport: { width: 1280, height: 800 },
      deviceScaleFactor: scale,
    });
    this.page.setDefaultTimeout(TIMEOUT_MS);
    this.page.on("console", (message) => message.type() === "error" && this.faults.push(message.text()));
    this.page.on(
      "request",
      (request) => request.url().startsWith(this.url) || this.faults.push(request.url()),
    );
  }

  /** The server ends when its input does, and fails if it has logged a traceback. */
  async stop(): Promise<void> {
    await this.browser?.close();
    if (this.server?.exitCode === null) {
      this.server.stdin?.end();
      await once(this.server, "exit");
    }
    if (this.server?.exitCode) {
      throw new Error("the server failed");
    }
  }

  /** Keep a picture of the page if the steps fail. */
  async attempt(name: string, steps: () => Promise<void>): Promise<void> {
    try {
      await steps();
    } catch (error) {
      await this.page?.screenshot({ path: join(REPOSITORY, "dist/failures", `web-${name}.png`) });
      throw error;
    }
  }

  /** The login page must be open. */
  async logIn(token = ""): Promise<void> {
    await this.page.getByLabel("Token").fill(token);
    await this.page.keyboard.press("Enter");
    await this.page.locator(".rail").waitFor();
  }

  async follow(name: string): Promise<void> {
    await this.page.getByRole("link", { name, exact: true }).first().click();
    await this.page.waitForLoadState();
  }

  async press(name: string): Promise<void> {
    await this.page.getByRole("button", { name, exact: true }).click();
    await this.page.waitForLoadState();
  }

  async see(selector: string, text: string | RegExp): Promise<void> {
    await this.page.locator(selector, { hasText: text }).first().waitFor();
  }
}
