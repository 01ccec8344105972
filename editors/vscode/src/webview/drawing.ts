import mermaid from "mermaid";

let renderings = 0;

export function isLight(): boolean {
  return ["vscode-light", "vscode-high-contrast-light"].some((name) =>
    document.body.classList.contains(name),
  );
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** A click on the figure switches between fitting it in and its full size. */
export async function figureOf(source: string): Promise<HTMLElement> {
  mermaid.initialize({
    startOnLoad: false,
    securityLevel: "strict",
    suppressErrorRendering: true,
    theme: isLight() ? "neutral" : "dark",
    maxTextSize: 1_000_000,
    maxEdges: 5_000,
    sequence: { actorMargin: 16, width: 110, height: 40, boxMargin: 6, messageMargin: 24, noteMargin: 6 },
  });
  const figure = element("figure");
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
  return figure;
}
