import * as vscode from "vscode";
import type { Location, Range } from "vscode-languageclient/node";
import { flatten, type Item, list } from "./protocol";
import type { Server } from "./server";

export function toRange({ start, end }: Range): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}

export async function show(location: Location, options: vscode.TextDocumentShowOptions = {}): Promise<void> {
  const { start } = toRange(location.range);
  await vscode.window.showTextDocument(vscode.Uri.parse(location.uri), {
    selection: new vscode.Range(start, start),
    ...options,
  });
}

/** The endpoints are not sent again when they merely move, so ask where one is now. */
export async function locate(server: Server, item: Item): Promise<Location | undefined> {
  const current = item.kind === "endpoint" ? await server.request(list, { name: "endpoints" }) : [item];
  return flatten(current).find(({ id }) => id === item.id)?.location;
}
