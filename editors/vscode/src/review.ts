/** The Review view, and the commands that store a decision through the server. */

import * as vscode from "vscode";
import { debounced } from "./debounce";
import { locate } from "./navigation";
import { pickOne } from "./picking";
import { type Item, type NamedNode, nodesAt, type ReviewItem, review } from "./protocol";
import { cursorPlace } from "./routeCommands";
import type { Server } from "./server";
import { treeItem } from "./sideBar";
import { plainLabel } from "./text";

// The list needs every contract, which should not compete with typing.
const PAUSE_MS = 1_500;
const NOTICE_MS = 3_000;
const VERDICTS = [
  { label: "keep", description: "A rebuild must do the same" },
  { label: "drop", description: "Leave it out of a rebuild. Its priority becomes DONT" },
  { label: "fix-in-rebuild", description: "It is needed, but is wrong as it is" },
];

/** VS Code asks for the list only while it is on screen. Hiding it ends the server's work on it. */
export function showReview(server: Server): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  let loading: vscode.CancellationTokenSource | undefined;
  let shown: Item[] = [];
  const load = async (): Promise<Item[]> => {
    loading?.cancel();
    const own = new vscode.CancellationTokenSource();
    loading = own;
    shown = await server.request(review, {}, own.token).then(withDecidedApart, () => shown);
    loading = loading === own ? undefined : loading;
    return shown;
  };
  const treeDataProvider: vscode.TreeDataProvider<Item> = {
    onDidChangeTreeData: changed.event,
    getTreeItem: (item) => treeItem(item, false),
    getChildren: (parent) => (parent || server.state !== "ready" ? parent?.children : load()),
  };
  const view = vscode.window.createTreeView("unwind.review", { treeDataProvider });
  return vscode.Disposable.from(
    view,
    changed,
    server.onDidChange(debounced(PAUSE_MS, () => changed.fire())),
    view.onDidChangeVisibility(({ visible }) => {
      if (!visible && loading) {
        loading.cancel();
        changed.fire();
      }
    }),
  );
}

export async function confirmItem(server: Server, given?: Item): Promise<void> {
  const item = isReviewed(given) ? given : await pickItem(server, false);
  const reason = item && (await askReason(`Confirm ${item.label}`));
  if (item && reason) {
    await store(`Confirmed ${item.label}`, "unwind.confirm", item.root, item.name, reason);
  }
}

export async function withdrawDecision(server: Server, given?: Item): Promise<void> {
  const item = isReviewed(given) ? given : await pickItem(server, true);
  if (item) {
    await store(`Withdrew the decision on ${item.label}`, "unwind.withdraw", item.root, item.name);
  }
}

/** The node is that of an item in the side bar, or else the one at the cursor. */
export async function chooseVerdict(server: Server, given?: Item): Promise<void> {
  const { uri, nodes } = await nodesOf(server, given);
  if (!nodes.length) {
    void vscode.window.showInformationMessage("Put the cursor on a route, an entity or an entity's field.");
    return;
  }
  const choices = nodes.map((node) => ({ label: plainLabel(node.title), node }));
  const chosen = await pickOne(choices, { placeHolder: "A verdict on which endpoint?" });
  const node = chosen?.node;
  const verdict =
    node && (await vscode.window.showQuickPick(VERDICTS, { placeHolder: `The verdict on ${node.title}` }));
  const reason = verdict && (await askReason(`${node.title}: ${verdict.label}`));
  if (node && verdict && reason) {
    await store(
      `${node.title}: ${verdict.label}`,
      "unwind.giveVerdict",
      uri,
      node.name,
      verdict.label,
      reason,
    );
  }
}

async function nodesOf(server: Server, given?: Item): Promise<{ uri: string; nodes: NamedNode[] }> {
  if (isReviewed(given)) {
    return { uri: given.root, nodes: given.nodes };
  }
  // The editor's context menu passes the file's URI.
  const location = given?.kind ? await locate(server, given) : undefined;
  const place = location ? { uri: location.uri, position: location.range.start } : cursorPlace();
  const nodes = place && (location || !given?.kind) ? await server.request(nodesAt, place) : [];
  const named = nodes.filter(({ title }) => title === given?.title);
  return { uri: place?.uri ?? "", nodes: named.length ? named : nodes };
}

function isReviewed(item?: Item): item is ReviewItem {
  return item !== undefined && "nodes" in item;
}

function withDecidedApart(items: ReviewItem[]): Item[] {
  const children = items.filter(({ kind }) => kind === "decided");
  const title = "Decided";
  const section = { id: title, kind: "section", title, label: title, detail: `${children.length}`, children };
  return [...items.filter(({ kind }) => kind !== "decided"), ...(children.length ? [section] : [])];
}

async function pickItem(server: Server, isDecided: boolean): Promise<ReviewItem | undefined> {
  const choices = server
    .request(review, {})
    .then((items) =>
      items
        .filter(({ kind }) => kind !== "fault" && (kind === "decided") === isDecided)
        .map((item) => ({ label: plainLabel(item.label), detail: plainLabel(item.title), item })),
    );
  const placeHolder = isDecided ? "The decision to withdraw" : "The item to confirm";
  return (await vscode.window.showQuickPick(choices, { placeHolder }))?.item;
}

function askReason(title: string): Thenable<string | undefined> {
  return vscode.window.showInputBox({
    title,
    placeHolder: "The reason",
    prompt: "It is stored in the saved Spec, with today's date.",
    ignoreFocusOut: true,
    validateInput: (text) => (text.trim() ? undefined : "A decision needs a reason."),
  });
}

/** The server says itself why it stored nothing. */
async function store(done: string, command: string, ...args: string[]): Promise<void> {
  if (await vscode.commands.executeCommand(command, ...args)) {
    vscode.window.setStatusBarMessage(plainLabel(done), NOTICE_MS);
  }
}
