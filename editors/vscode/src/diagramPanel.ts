/** A panel with the entity and lifecycle diagrams. It follows the code while it is on screen. */

import * as vscode from "vscode";
import { debounced } from "./debounce";
import { diagrams, type Item } from "./protocol";
import type { Server } from "./server";
import { openPage } from "./webviewPage";

const PAUSE_MS = 1_000;

export class DiagramPanel implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;
  private entity: Item | undefined;
  private readonly subscription: vscode.Disposable;

  constructor(
    private readonly server: Server,
    private readonly home: vscode.Uri,
  ) {
    this.subscription = server.onDidChange(debounced(PAUSE_MS, () => void this.draw()));
  }

  /** Show one entity with its neighbours, or all of them. */
  async show(entity?: Item): Promise<void> {
    this.entity = entity;
    this.panel ??= this.open();
    this.panel.title = entity ? `Diagram of ${entity.title}` : "Entity Diagrams";
    this.panel.reveal();
    await this.draw();
  }

  dispose(): void {
    this.subscription.dispose();
    this.panel?.dispose();
  }

  private open(): vscode.WebviewPanel {
    const panel = openPage(this.home, "diagrams", vscode.ViewColumn.Active, "Reading the entities…");
    // The page says when it has loaded, which it does again each time that it comes back into view.
    panel.webview.onDidReceiveMessage(() => this.draw());
    panel.onDidDispose(() => {
      this.panel = undefined;
    });
    return panel;
  }

  private async draw(): Promise<void> {
    if (this.panel?.visible && this.server.state === "ready") {
      const drawn = await this.server.request(diagrams, { entity: this.entity?.id }).catch(() => undefined);
      await (drawn && this.panel?.webview.postMessage(drawn));
    }
  }
}
