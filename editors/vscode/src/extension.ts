import * as vscode from "vscode";
import { registerCommands } from "./commands";
import { DiagramPanel } from "./diagramPanel";
import { provideSpec } from "./documents";
import { FlowPanel } from "./flowPanel";
import { tintHoles } from "./holeTint";
import { PrivateCopy } from "./privateCopy";
import { showReview } from "./review";
import { LANGUAGES, Server } from "./server";
import { showSideBar } from "./sideBar";
import { showStatus } from "./statusBar";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("Unwind", { log: true });
  const server = new Server(
    new PrivateCopy(context.asAbsolutePath("bundled"), context.globalStorageUri.fsPath),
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
    }),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.pushSettings()),
    vscode.workspace.onDidChangeConfiguration((event) => {
      // VS Code asks one provider for a call hierarchy, so the server must withdraw its offer to make way.
      if (["unwind.serverPath", "unwind.callHierarchy"].some((name) => event.affectsConfiguration(name))) {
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
