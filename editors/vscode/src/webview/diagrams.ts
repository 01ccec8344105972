/** The page of the diagram panel. A click on a diagram switches between fitting it in and its full size. */

import mermaid from "mermaid";
import type { Diagram } from "../protocol";

declare function acquireVsCodeApi(): { postMessage(message: unknown): void };

let diagrams: Diagram[] = [];
let shown = "";
let renderings = 0;

async function draw(): Promise<void> {
  const isLight = ["vscode-light", "vscode-high-contrast-light"].some((name) =>
    document.body.classList.contains(name),
  );
  const wanted = JSON.stringify([isLight, diagrams]);
  if (wanted === shown) {
    return;
  }
  shown = wanted;
  mermaid.initialize({
    startOnLoad: false,
    securityLevel: "strict",
    suppressErrorRendering: true,
    theme: isLight ? "neutral" : "dark",
    maxTextSize: 1_000_000,
    maxEdges: 5_000,
  });
  const sections = [];
  for (const diagram of diagrams) {
    sections.push(await section(diagram));
  }
  if (wanted === shown) {
    document
      .querySelector("main")
      ?.replaceChildren(...(sections.length ? sections : ["No entities were found."]));
  }
}

async function section({ title, source }: Diagram): Promise<HTMLElement> {
  const heading = Object.assign(document.createElement("h2"), { textContent: title });
  const figure = document.createElement("figure");
  try {
    renderings += 1;
    figure.innerHTML = (await mermaid.render(`diagram${renderings}`, source)).svg;
    const svg = figure.querySelector("svg");
    svg?.setAttribute("width", String(svg.viewBox.baseVal.width));
    svg?.removeAttribute("height");
    svg?.style.removeProperty("max-width");
    figure.addEventListener("click", () => figure.classList.toggle("full"));
  } catch (error) {
    figure.textContent = `This diagram could not be drawn: ${(error as Error).message}`;
  }
  const element = document.createElement("section");
  element.append(heading, figure);
  return element;
}

window.addEventListener("message", (event: MessageEvent<Diagram[]>) => {
  diagrams = event.data;
  void draw();
});
new MutationObserver(() => shown && draw()).observe(document.body, { attributeFilter: ["class"] });
acquireVsCodeApi().postMessage("ready");
