import * as vscode from "vscode";

export function setting<T>(name: string, fallback: T): T {
  return vscode.workspace.getConfiguration("unwind").get(name, fallback);
}

/** Settings that name a program or a model have the scope `machine`, so VS Code reads none of them from a workspace. */
export function serverSettings(): object {
  const all = vscode.workspace.getConfiguration().get<object>("unwind");
  return vscode.workspace.isTrusted ? { ...all } : { ...all, fillCommand: [], fillProvider: "" };
}
