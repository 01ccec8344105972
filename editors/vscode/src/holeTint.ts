import * as vscode from "vscode";
import { debounced } from "./debounce";
import { toRange } from "./navigation";
import { holesIn } from "./protocol";
import type { Server } from "./server";
import { setting } from "./settings";

const PAUSE_MS = 100;

export function tintHoles(server: Server): vscode.Disposable {
  const [unfilled, filled] = [tint("unwind.unfilledHoleBackground"), tint("unwind.filledHoleBackground")];
  const update = debounced(PAUSE_MS, async () => {
    for (const editor of vscode.window.visibleTextEditors) {
      const { uri, version } = editor.document;
      const isOn = server.state === "ready" && setting("holeTint", true);
      const holes = isOn ? await server.request(holesIn, { uri: uri.toString() }) : [];
      const ranges = (isFilled: boolean) =>
        holes.filter((hole) => hole.filled === isFilled).map((hole) => toRange(hole.range));
      if (editor.document.version === version) {
        editor.setDecorations(unfilled, ranges(false));
        editor.setDecorations(filled, ranges(true));
      }
    }
  });
  return vscode.Disposable.from(
    unfilled,
    filled,
    server.onDidChange(update),
    vscode.window.onDidChangeVisibleTextEditors(update),
  );
}

function tint(color: string): vscode.TextEditorDecorationType {
  return vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor(color),
    rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
  });
}
