import * as vscode from "vscode";
import { registerCommands } from "./commands";
import { DiagramPanel } from "./diagramPanel";
import { provideSpec } from "./documents";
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
  const setContext = (key: string, value: unknown) =>
    vscode.commands.executeCommand("setContext", `unwind.${key}`, value);
  void setContext("languages", LANGUAGES);
  context.subscriptions.push(
    log,
    diagrams,
    registerCommands(server, diagrams, log),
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
      if (event.affectsConfiguration("unwind.serverPath")) {
        void server.restart();
      } else if (event.affectsConfiguration("unwind")) {
        void server.pushSettings();
      }
    }),
  );
  void server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
