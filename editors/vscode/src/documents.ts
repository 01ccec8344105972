/** The Spec and the OpenAPI export. Both open in an editor, and nothing is written until the user saves. */

import { posix } from "node:path";
import * as vscode from "vscode";
import { debounced } from "./debounce";
import { pickOne } from "./picking";
import { exportText, status } from "./protocol";
import type { Server } from "./server";
import { plainLabel } from "./text";

const SCHEME = "unwind-spec";
const PAUSE_MS = 1_000;

/** The Spec is read-only, and follows the code while it is on screen. */
export function provideSpec(server: Server): vscode.Disposable {
  const changed = new vscode.EventEmitter<vscode.Uri>();
  const update = debounced(PAUSE_MS, () => {
    for (const { document } of server.state === "ready" ? vscode.window.visibleTextEditors : []) {
      if (document.uri.scheme === SCHEME) {
        changed.fire(document.uri);
      }
    }
  });
  const provider = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    onDidChange: changed.event,
    provideTextDocumentContent: (uri) => server.request(exportText, { root: uri.query, kind: "spec" }),
  });
  return vscode.Disposable.from(
    provider,
    changed,
    server.onDidChange(update),
    vscode.window.onDidChangeVisibleTextEditors(update),
  );
}

export async function openSpec(server: Server): Promise<void> {
  const roots = await server.request(status, {});
  const chosen = await pick(
    roots.map(({ root }) => ({ label: plainLabel(folderName(root)), root })),
    "The Spec of which folder?",
  );
  if (chosen) {
    const path = `/${folderName(chosen.root)}.spec.yaml`;
    await vscode.window.showTextDocument(vscode.Uri.from({ scheme: SCHEME, path, query: chosen.root }));
  }
}

export async function exportOpenApi(server: Server): Promise<void> {
  const choices = (await server.request(status, {})).flatMap(({ root, services }) =>
    [...services, ...(services.length > 1 ? [undefined] : [])].map((service) => ({
      label: plainLabel(service ?? "All services"),
      description: plainLabel(folderName(root)),
      root,
      service,
    })),
  );
  const chosen = await pick(choices, "Export which service?");
  const content =
    chosen &&
    (await server.request(exportText, { root: chosen.root, kind: "openapi", service: chosen.service }));
  if (content) {
    await vscode.window.showTextDocument(
      await vscode.workspace.openTextDocument({ language: "yaml", content }),
    );
  }
}

async function pick<T extends vscode.QuickPickItem>(
  choices: T[],
  placeHolder: string,
): Promise<T | undefined> {
  if (!choices.length) {
    void vscode.window.showInformationMessage("Unwind found no service here. Open a backend's folder.");
  }
  return pickOne(choices, { placeHolder });
}

function folderName(root: string): string {
  return posix.basename(vscode.Uri.parse(root).path);
}
