/** The server's lists as trees. VS Code asks only for the trees that are on screen. */

import * as vscode from "vscode";
import { debounced } from "./debounce";
import { flatten, type Item, type ListName, list } from "./protocol";
import type { Server } from "./server";

const PAUSE_MS = 200;
// Entities are worked out when they are asked for, which should not compete with typing.
const ENTITIES_PAUSE_MS = 1_000;
const MOST_UNFOLDED = 40;
const SECTIONS: [ListName, string][] = [
  ["drift", "Drift"],
  ["unresolved", "Unresolved"],
  ["holes", "Holes"],
];
const ICONS: Record<string, [icon: string, color?: string]> = {
  service: ["server"],
  group: ["list-tree"],
  component: ["package"],
  entity: ["table"],
  key: ["key"],
  field: ["symbol-field"],
  relationship: ["references"],
  "undocumented-endpoint": ["diff-added", "list.warningForeground"],
  "missing-endpoint": ["diff-removed", "list.warningForeground"],
  "unresolved-route": ["question"],
  "unmounted-route": ["debug-disconnect"],
  conflict: ["git-compare", "list.warningForeground"],
  difference: ["diff"],
  weak: ["question"],
  decided: ["pass", "charts.green"],
  opaque: ["eye-closed"],
  "unfilled-hole": ["circle-large-outline", "list.warningForeground"],
  "filled-hole": ["pass", "charts.green"],
  target: ["pie-chart"],
  missing: ["diff-removed", "list.warningForeground"],
  claimed: ["circle-large-outline"],
  different: ["diff", "list.warningForeground"],
  equivalent: ["pass", "charts.green"],
};
const METHOD_COLORS: Record<string, string> = {
  GET: "charts.green",
  POST: "charts.yellow",
  PUT: "charts.blue",
  PATCH: "charts.blue",
  DELETE: "charts.red",
};

export function showSideBar(server: Server): vscode.Disposable {
  const endpoints = () => server.request(list, { name: "endpoints" });
  // The list of endpoints can be long, and most keystrokes leave it as it is.
  return vscode.Disposable.from(
    showTree(
      server,
      "rebuild",
      () => server.request(list, { name: "rebuild" }),
      () => server.summary,
    ),
    showTree(server, "endpoints", endpoints, () => server.summary?.revision),
    showTree(
      server,
      "entities",
      () => server.request(list, { name: "entities" }),
      () => server.summary,
      ENTITIES_PAUSE_MS,
    ),
    showTree(
      server,
      "findings",
      () => findings(server),
      () => server.summary,
    ),
  );
}

async function findings(server: Server): Promise<Item[]> {
  const sections = SECTIONS.map(async ([name, title]) => {
    const children = await server.request(list, { name });
    return { id: name, kind: "section", title, label: title, detail: String(children.length), children };
  });
  return (await Promise.all(sections)).filter(({ children }) => children.length);
}

/** The tree is loaded again when `version` returns something new. */
function showTree(
  server: Server,
  name: string,
  load: () => Promise<Item[]>,
  version: () => unknown,
  pause = PAUSE_MS,
): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  let size = 0;
  const treeDataProvider: vscode.TreeDataProvider<Item> = {
    onDidChangeTreeData: changed.event,
    getTreeItem: (item) => treeItem(item, isUnfolded(item, size)),
    getChildren: async (parent) => {
      if (parent || server.state !== "ready") {
        return parent?.children;
      }
      const items = await load().catch(() => []);
      size = flatten(items).length;
      return items;
    },
  };
  const view = vscode.window.createTreeView(`unwind.${name}`, { treeDataProvider, showCollapseAll: true });
  let shown: unknown;
  const update = debounced(pause, () => {
    if (shown !== version()) {
      shown = version();
      changed.fire();
    }
  });
  return vscode.Disposable.from(view, changed, server.onDidChange(update));
}

function isUnfolded({ kind }: Item, size: number): boolean {
  return kind !== "entity" && (size <= MOST_UNFOLDED || !["group", "component", "state"].includes(kind));
}

export function treeItem(item: Item, isOpen: boolean): vscode.TreeItem {
  const { None, Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
  const shown = new vscode.TreeItem(item.label, item.children ? (isOpen ? Expanded : Collapsed) : None);
  const [icon, color] =
    item.kind === "endpoint"
      ? ["circle-filled", METHOD_COLORS[item.title.split(" ")[0] ?? ""] ?? "charts.purple"]
      : (ICONS[item.kind] ?? ["warning", "list.warningForeground"]);
  shown.id = item.id;
  shown.description = item.detail;
  shown.tooltip = item.title;
  shown.contextValue = item.kind;
  if (!["section", "state"].includes(item.kind)) {
    shown.iconPath = new vscode.ThemeIcon(icon, color ? new vscode.ThemeColor(color) : undefined);
  }
  if (!item.children || item.kind === "entity") {
    shown.command = { title: "Go to Source", command: "unwind.showItem", arguments: [item] };
  }
  return shown;
}
