import * as vscode from "vscode";

/** Ask only if there is more than one choice. */
export async function pickOne<T extends vscode.QuickPickItem>(
  choices: T[],
  options: vscode.QuickPickOptions,
): Promise<T | undefined> {
  return choices.length > 1 ? vscode.window.showQuickPick(choices, options) : choices[0];
}
