import * as vscode from "vscode";
import type { Summary } from "./protocol";
import type { Server, ServerState } from "./server";
import { counted } from "./text";

const WITHOUT_COUNTS: Record<ServerState, [text: string, tooltip: string, command: string]> = {
  starting: ["$(loading~spin) Unwind", "Starting", "unwind.showLog"],
  installing: ["$(loading~spin) Unwind: installing", "Installing the server", "unwind.showLog"],
  missing: ["$(cloud-download) Unwind", "Install the server", "unwind.install"],
  stopped: ["$(error) Unwind", "The server has stopped. Click to restart it", "unwind.restart"],
  ready: ["Unwind", "No endpoints were found", "unwind.endpoints.focus"],
};

export function showStatus(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("unwind.status", vscode.StatusBarAlignment.Left);
  item.name = "Unwind";
  const update = () => {
    [item.text, item.tooltip, item.command] = WITHOUT_COUNTS[server.state];
    const counts = server.summary ? countsOf(server.summary) : [];
    if (server.progress) {
      item.text = `$(loading~spin) Unwind: ${server.progress}`;
    } else if (counts.length) {
      item.text = `Unwind: ${counts.join(" · ")}`;
      item.tooltip = "Show the Unwind side bar";
    }
    // A project that is no backend needs no reminder of that.
    if (item.text === "Unwind") {
      item.hide();
    } else {
      item.show();
    }
  };
  update();
  return vscode.Disposable.from(item, server.onDidChange(update));
}

function countsOf({ endpoints, drift, unresolved, holes, rebuilt }: Summary): string[] {
  const counts = [
    counted(endpoints, "endpoint"),
    `${drift} drifted`,
    `${unresolved} unresolved`,
    counted(holes, "hole"),
  ].filter((text) => !text.startsWith("0"));
  return rebuilt === undefined ? counts : [`${rebuilt}% rebuilt`, ...counts];
}
