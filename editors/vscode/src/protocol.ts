/** The server's own requests. `server/unwind_server/lsp/` defines them. */

import {
  type Location,
  NotificationType,
  type Position,
  type Range,
  RequestType,
} from "vscode-languageclient/node";

export type ListName = "endpoints" | "entities" | "drift" | "unresolved" | "holes" | "rebuild";
export type Summary = Record<Exclude<ListName, "entities" | "rebuild"> | "revision", number> & {
  rebuilt?: number;
};

export interface Item {
  id: string;
  kind: string;
  title: string;
  label: string;
  detail: string;
  location?: Location;
  children?: Item[];
}

export interface NamedNode {
  title: string;
  name: string;
}

export interface ReviewItem extends Item {
  root: string;
  name: string;
  nodes: NamedNode[];
}

export interface Source {
  label: string;
  place: string;
  code: string;
  location: Location;
}

export interface Origins {
  title: string;
  provenance: Source[];
}

export interface RouteDetails extends Origins {
  path: string;
  curl: string;
  http: string;
  fields: Source[];
}

export interface Diagram {
  title: string;
  source: string;
}

export interface FlowStart {
  root: string;
  id: string;
  title: string;
  service: string;
}

/** Unwind's own words and the project's text in turn. */
export type Phrase = string[];

export interface FlowRow {
  level: number;
  kind: string;
  phrase: Phrase;
  place: string;
  location: Location | null;
}

export interface ShownFlow {
  title: string;
  summary: Phrase[];
  steps: FlowRow[];
  provenance: FlowRow[];
  diagram: string;
}

export interface Place {
  uri: string;
  position: Position;
}

interface Export {
  root: string;
  kind: "spec" | "openapi";
  service?: string | undefined;
}

export interface Address {
  baseUrl: string;
  sandbox: boolean;
}

export const addressAsked = new RequestType<{ name: string }, Address | null, void>("unwind/askAddress");
export const scenariosOf = new RequestType<{ uri: string; ids: string[] }, Origins["provenance"], void>(
  "unwind/scenariosOf",
);
export const summarised = new NotificationType<Summary>("unwind/summary");
export const list = new RequestType<{ name: ListName }, Item[], void>("unwind/list");
export const routesAt = new RequestType<Place & { fields?: boolean }, RouteDetails[], void>(
  "unwind/routesAt",
);
export const testsAt = new RequestType<Place, Origins["provenance"], void>("unwind/testsAt");
export const review = new RequestType<object, ReviewItem[], void>("unwind/review");
export const nodesAt = new RequestType<Place, NamedNode[], void>("unwind/nodesAt");
export const fieldAt = new RequestType<Place, Origins | null, void>("unwind/fieldAt");
export const nodeAt = new RequestType<Place, Origins, void>("unwind/nodeAt");
export const diagrams = new RequestType<{ entity?: string | undefined }, Diagram[], void>("unwind/diagrams");
export const flowsAt = new RequestType<Place, FlowStart[], void>("unwind/flowsAt");
export const flow = new RequestType<FlowStart, ShownFlow | null, void>("unwind/flow");
export const holesIn = new RequestType<{ uri: string }, { range: Range; filled: boolean }[], void>(
  "unwind/holesIn",
);
export const nextHole = new RequestType<{ uri: string; line: number }, Location | null, void>(
  "unwind/nextHole",
);
export const exportText = new RequestType<Export, string | null, void>("unwind/export");
export const status = new RequestType<object, { root: string; services: string[] }[], void>("unwind/status");

export function flatten(items: Item[]): Item[] {
  return items.flatMap((item) => [item, ...flatten(item.children ?? [])]);
}
