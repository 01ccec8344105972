import * as vscode from "vscode";

// These name a program, a model or a service. Their scope is `machine`, which keeps a workspace from setting
// them by their own names, but not from nesting them in an object.
const USER_ONLY = /^(fill(?!TimeoutSeconds)|scenarioServices$|serverPath$|pythonPath$)/;

export function setting<T>(name: string, fallback: T): T {
  const all = vscode.workspace.getConfiguration("unwind");
  if (!USER_ONLY.test(name)) {
    return all.get(name, fallback);
  }
  const values = all.inspect<T>(name);
  return values?.globalValue ?? values?.defaultValue ?? fallback;
}

export function serverSettings(): object {
  const names = Object.keys(
    vscode.workspace.getConfiguration().inspect<object>("unwind")?.defaultValue ?? {},
  );
  const all = Object.fromEntries(names.map((name) => [name, setting(name, null)]));
  return vscode.workspace.isTrusted
    ? all
    : { ...all, fillCommand: [], fillProvider: "", scenarioServices: [] };
}
