import * as vscode from "vscode";
import { registerCommands } from "./commands";
import { DiagramPanel } from "./diagramPanel";
import { provideSpec } from "./documents";
import { FlowPanel } from "./flowPanel";
import { tintHoles } from "./holeTint";
import { PrivateCopy } from "./privateCopy";
import { showReview } from "./review";
import { LANGUAGES, Server } from "./server";
import { setting } from "./settings";
import { showSideBar } from "./sideBar";
import { showStatus } from "./statusBar";

// VS Code asks one provider for a call hierarchy, so the server must withdraw its offer to make way. For a
// fill provider, the private copy of the server is installed again with the SDKs.
const NEED_RESTART = ["unwind.serverPath", "unwind.callHierarchy", "unwind.fillProvider"];

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("Unwind", { log: true });
  const server = new Server(
    new PrivateCopy(context.asAbsolutePath("bundled"), context.globalStorageUri.fsPath, () =>
      Boolean(setting("fillProvider", "")),
    ),
    log,
  );
  running = server;
  const diagrams = new DiagramPanel(server, context.extensionUri);
  const flows = new FlowPanel(server, context.extensionUri);
  const setContext = (key: string, value: unknown) =>
    vscode.commands.executeCommand("setContext", `unwind.${key}`, value);
  void setContext("languages", LANGUAGES);
  context.subscriptions.push(
    log,
    diagrams,
    flows,
    registerCommands(server, diagrams, flows, log),
    showSideBar(server),
    showReview(server),
    showStatus(server),
    tintHoles(server),
    provideSpec(server),
    server.onDidChange(() => {
      void setContext("state", server.state);
      void setContext("hasEndpoints", Boolean(server.summary?.endpoints));
      void setContext("hasTargets", server.summary?.rebuilt !== undefined);
    }),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.pushSettings()),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (NEED_RESTART.some((name) => event.affectsConfiguration(name))) {
        void server.restart();
      } else if (event.affectsConfiguration("unwind")) {
        void server.pushSettings().then(() => flows.draw());
      }
    }),
  );
  void server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
