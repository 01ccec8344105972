/** The dialogue by which a user without a server gets one. */

import * as vscode from "vscode";
import type { PrivateCopy } from "./privateCopy";
import { setting } from "./settings";
import { plainMessage } from "./text";

export async function offerInstall(): Promise<void> {
  const answer = await vscode.window.showInformationMessage(
    "Unwind needs its language server. Install the copy that comes with this extension? " +
      "It goes into a private environment, and its libraries come from your Python package index.",
    "Install",
    "Choose a Path",
  );
  if (answer === "Install") {
    await vscode.commands.executeCommand("unwind.install");
  } else if (answer) {
    await vscode.commands.executeCommand("workbench.action.openSettings", "unwind.serverPath");
  }
}

/** Return nothing if the user cancels. */
export async function installWithProgress(
  copy: PrivateCopy,
  log: vscode.LogOutputChannel,
): Promise<string | undefined> {
  const options = {
    location: vscode.ProgressLocation.Notification,
    title: "Installing Unwind",
    cancellable: true,
  };
  return vscode.window.withProgress(options, async (progress, token) => {
    const abort = new AbortController();
    token.onCancellationRequested(() => abort.abort());
    try {
      return await copy.install({
        python: setting("pythonPath", ""),
        signal: abort.signal,
        onStep: (message) => progress.report({ message }),
        onOutput: (text) => log.info(text.trimEnd()),
      });
    } catch (error) {
      if (token.isCancellationRequested) {
        return undefined;
      }
      throw error;
    }
  });
}

export async function reportFailure(message: string, retry: string): Promise<void> {
  const commands: Record<string, [string, ...string[]]> = {
    "Try Again": [retry],
    Settings: ["workbench.action.openSettings", "@ext:unwind.unwind Path"],
    "Show Log": ["unwind.showLog"],
  };
  const answer = await vscode.window.showErrorMessage(plainMessage(message), ...Object.keys(commands));
  const command = answer && commands[answer];
  if (command) {
    await vscode.commands.executeCommand(...command);
  }
}
