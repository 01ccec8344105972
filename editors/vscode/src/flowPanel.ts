/** A panel beside the code with one flow, as a diagram and as a list. It follows the code while it is on screen. */

import * as vscode from "vscode";
import { debounced } from "./debounce";
import { show } from "./navigation";
import { type FlowStart, flow, type ShownFlow } from "./protocol";
import type { Server } from "./server";
import { openPage } from "./webviewPage";

const PAUSE_MS = 1_000;

export class FlowPanel implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;
  private start: FlowStart | undefined;
  private shown: ShownFlow | null = null;
  private codeColumn = vscode.ViewColumn.One;
  private readonly subscription: vscode.Disposable;

  constructor(
    private readonly server: Server,
    private readonly home: vscode.Uri,
  ) {
    this.subscription = server.onDidChange(debounced(PAUSE_MS, () => void this.draw()));
  }

  async show(start: FlowStart): Promise<void> {
    this.start = start;
    this.codeColumn = vscode.window.activeTextEditor?.viewColumn ?? this.codeColumn;
    this.panel ??= this.open();
    this.panel.title = `Flow of ${start.title}`;
    this.panel.reveal();
    await this.draw();
  }

  dispose(): void {
    this.subscription.dispose();
    this.panel?.dispose();
  }

  private open(): vscode.WebviewPanel {
    const panel = openPage(this.home, "flow", vscode.ViewColumn.Beside, "Following the calls…");
    // The page says when it has loaded, or which row was clicked. It never names a file itself.
    panel.webview.onDidReceiveMessage((message: "ready" | number) =>
      message === "ready" ? this.draw() : this.goTo(message),
    );
    panel.onDidDispose(() => {
      this.panel = undefined;
    });
    return panel;
  }

  private async goTo(row: number): Promise<void> {
    const location = this.shown && [...this.shown.steps, ...this.shown.provenance][row]?.location;
    const isCovering = this.codeColumn === this.panel?.viewColumn;
    if (location) {
      await show(location, { viewColumn: isCovering ? vscode.ViewColumn.Beside : this.codeColumn });
    }
  }

  async draw(): Promise<void> {
    const { start } = this;
    if (start && this.panel?.visible && this.server.state === "ready") {
      const shown = await this.server.request(flow, start).catch(() => undefined);
      if (shown !== undefined && start === this.start) {
        this.shown = shown;
        await this.panel?.webview.postMessage({ title: start.title, flow: shown });
      }
    }
  }
}
