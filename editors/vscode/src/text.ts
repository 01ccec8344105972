/** A project's text, made safe for the places where VS Code would read markup in it. */

/** Labels turn `$(name)` into an icon. */
export function plainLabel(text: string): string {
  return text.replaceAll("$(", "\\$(");
}

/** Notifications turn `[text](target)` into a link. */
export function plainMessage(text: string): string {
  return text.replaceAll("](", "] (");
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
