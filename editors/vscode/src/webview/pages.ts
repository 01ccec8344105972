/** The panels' pages share one bundle, since nearly all of it is Mermaid. */

import { diagramsPage } from "./diagrams";
import { isLight } from "./drawing";
import { flowPage } from "./flow";

declare function acquireVsCodeApi(): { postMessage(message: unknown): void };

const host = acquireVsCodeApi();
const main = document.querySelector("main");
const build = main?.dataset.page === "flow" ? flowPage((row) => host.postMessage(row)) : diagramsPage;
let content: unknown;
let shown = "";

async function draw(): Promise<void> {
  const wanted = JSON.stringify([isLight(), content]);
  if (content && wanted !== shown) {
    shown = wanted;
    const parts = await build(content as never);
    if (wanted === shown) {
      main?.replaceChildren(...parts);
    }
  }
}

window.addEventListener("message", (event) => {
  content = event.data;
  void draw();
});
new MutationObserver(draw).observe(document.body, { attributeFilter: ["class"] });
host.postMessage("ready");
