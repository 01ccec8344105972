/** What a run of scenarios asks of the user. The server keeps the answer, for that project alone. */

import * as vscode from "vscode";
import type { Address } from "./protocol";
import { cursorPlace } from "./routeCommands";

export async function askAddress({ name }: { name: string }): Promise<Address | null> {
  const title = `Run scenarios of ${name}`;
  const baseUrl = await vscode.window.showInputBox({
    title,
    prompt: "Where does this service listen? The setting unwind.scenarioServices keeps an address.",
    placeHolder: "http://HOST:PORT",
    ignoreFocusOut: true,
    validateInput: (text) =>
      /^https?:\/\/[^\s/]+\S*$/.test(text.trim()) ? undefined : "Start it with http:// or https://.",
  });
  if (!baseUrl) {
    return null;
  }
  const choices = [
    { label: "Only read", detail: "Scenarios that would write are not run.", sandbox: false },
    { label: "It is a sandbox", detail: "Scenarios may create, change and delete its data.", sandbox: true },
  ];
  const placeHolder = `May the data of ${baseUrl} be changed?`;
  const chosen = await vscode.window.showQuickPick(choices, { title, placeHolder, ignoreFocusOut: true });
  return chosen ? { baseUrl, sandbox: chosen.sandbox } : null;
}

export async function runAllScenarios(): Promise<void> {
  const uri = cursorPlace()?.uri ?? "";
  await vscode.commands.executeCommand("unwind.runScenarios", uri.startsWith("file:") ? uri : "", []);
}
