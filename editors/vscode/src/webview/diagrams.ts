/** The page of the diagram panel. */

import type { Diagram } from "../protocol";
import { element, figureOf } from "./drawing";

export async function diagramsPage(diagrams: Diagram[]): Promise<(Node | string)[]> {
  const sections = [];
  for (const { title, source } of diagrams) {
    sections.push(element("section", element("h2", title), await figureOf(source)));
  }
  return sections.length ? sections : ["No entities were found."];
}
