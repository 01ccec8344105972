import * as vscode from "vscode";

/** Open a panel on one of the pages in `src/webview`. The project's text arrives by message, and is never part of it. */
export function openPage(
  home: vscode.Uri,
  page: "diagrams" | "flow",
  column: vscode.ViewColumn,
  placeholder: string,
): vscode.WebviewPanel {
  const panel = vscode.window.createWebviewPanel(`unwind.${page}`, "", column, {
    enableScripts: true,
    localResourceRoots: [home],
  });
  const { webview } = panel;
  const address = (path: string) => webview.asWebviewUri(vscode.Uri.joinPath(home, path));
  // Mermaid puts its styles inline.
  const policy = `default-src 'none'; script-src ${webview.cspSource}; style-src ${webview.cspSource} 'unsafe-inline'`;
  webview.html = `<!doctype html><html lang="en"><head><meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <link rel="stylesheet" href="${address(`media/${page}.css`)}"></head>
    <body><main data-page="${page}">${placeholder}</main><script src="${address("dist/pages.js")}"></script></body></html>`;
  return panel;
}
