/** The page of the flow panel. A step in the diagram or in the list leads to its line. */

import type { FlowRow, Phrase, ShownFlow } from "../protocol";
import { element, figureOf } from "./drawing";

/** The server starts each label with its row's number. Mermaid puts a block's label in brackets. */
const NUMBERED = /^\[?(\d+)\.( |$)/;

export function flowPage(goTo: (row: number) => void) {
  return async ({ title, flow }: { title: string; flow: ShownFlow | null }): Promise<Node[]> => {
    if (!flow) {
      return [element("h1", title), element("p", "This is no longer in the code.")];
    }
    const rows = [...flow.steps, ...flow.provenance];
    const link = (target: Element, index: number) => {
      target.setAttribute("data-row", String(index));
      target.addEventListener("click", (event) => {
        event.stopPropagation();
        for (const other of document.querySelectorAll("[data-row]")) {
          other.classList.toggle("chosen", other.getAttribute("data-row") === String(index));
        }
        goTo(index);
      });
    };

    const items = rows.map((row, index) => {
      const button = element("button", ...words(row.phrase), " ", element("small", row.place));
      button.className = row.kind;
      button.style.paddingLeft = `${row.level * 1.2}em`;
      link(button, index);
      return element("li", button);
    });
    const list = element("section", element("ol", ...items.slice(0, flow.steps.length)));
    if (flow.provenance.length) {
      list.append(
        element("h2", "Where the route comes from"),
        element("ul", ...items.slice(flow.steps.length)),
      );
    }

    const figure = await figureOf(flow.diagram);
    for (const label of figure.querySelectorAll("text")) {
      const index = Number(NUMBERED.exec(label.textContent ?? "")?.[1]) - 1;
      const row = flow.steps[index];
      if (row) {
        link(label, index);
        label.append(tooltip(row));
      }
    }
    const summary = element("p", ...flow.summary.map((phrase) => element("span", ...words(phrase))));
    return [element("h1", flow.title), summary, element("article", figure, list)];
  };
}

function words(phrase: Phrase): (Node | string)[] {
  return phrase.map((part, position) => (position % 2 ? element("code", part) : part));
}

function tooltip(row: FlowRow): Element {
  const title = document.createElementNS("http://www.w3.org/2000/svg", "title");
  title.textContent = `${row.phrase.join("")}\n${row.place}`;
  return title;
}
