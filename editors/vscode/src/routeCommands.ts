/** Commands on one route: the one in the side bar, else the one at the cursor, else one that the user picks. */

import * as vscode from "vscode";
import type { FlowPanel } from "./flowPanel";
import { locate, show } from "./navigation";
import { pickOne } from "./picking";
import {
  type FlowStart,
  fieldAt,
  flatten,
  flowsAt,
  type Item,
  list,
  type Origins,
  type Place,
  type RouteDetails,
  routesAt,
} from "./protocol";
import type { Server } from "./server";
import { plainLabel } from "./text";

const NOTICE_MS = 3_000;

export async function goToEndpoint(server: Server): Promise<void> {
  const location = (await pickEndpoint(server))?.location;
  if (location) {
    await show(location);
  }
}

export async function copy(server: Server, form: "path" | "curl" | "http", item?: Item): Promise<void> {
  const routes = await chooseRoutes(server, item);
  const choices = [...new Map(routes.map((route) => [route[form], route])).values()].map((route) => ({
    label: plainLabel(route.title),
    route,
  }));
  const chosen = await pickOne(choices, { placeHolder: "Which route?" });
  if (chosen) {
    await vscode.env.clipboard.writeText(chosen.route[form]);
    vscode.window.setStatusBarMessage(`Copied ${chosen.label}`, NOTICE_MS);
  }
}

/** A field at the cursor comes first. A route offers its own lines, and then those of its fields. */
export async function goToProvenance(server: Server, item?: Item): Promise<void> {
  const cursor = item?.kind === "endpoint" ? undefined : cursorPlace();
  const field = cursor && (await server.request(fieldAt, cursor));
  const routes = field ? [] : await chooseRoutes(server, item, true);
  const origins = routes.map(({ title, provenance, fields }) => ({
    title,
    provenance: [...provenance, ...fields],
  }));
  await showProvenance(field ? [field] : origins);
}

export async function showProvenance(routes: Origins[]): Promise<void> {
  const sources = new Map(
    routes.flatMap((route) => route.provenance).map((one) => [one.place + one.label, one]),
  );
  await pickSource([...sources.values()], `Where ${routes[0]?.title} comes from`);
}

export async function pickSource(sources: Origins["provenance"], placeHolder: string): Promise<void> {
  const choices = sources.map(({ label, place, code, location }) => ({
    label: plainLabel(label),
    description: plainLabel(place),
    detail: plainLabel(code),
    location,
  }));
  const chosen = await pickOne(choices, { placeHolder, matchOnDescription: true });
  if (chosen) {
    await show(chosen.location);
  }
}

export function chooseFlows(server: Server, item?: Item): Promise<FlowStart[]> {
  return choose(server, item, (place) => server.request(flowsAt, place));
}

export async function openFlow(panel: FlowPanel, starts: FlowStart[]): Promise<void> {
  const choices = starts.map((start) => ({
    label: plainLabel(start.title),
    description: plainLabel(start.service),
    start,
  }));
  const chosen = await pickOne(choices, { placeHolder: "Which route's flow?" });
  if (chosen) {
    await panel.show(chosen.start);
  }
}

function chooseRoutes(server: Server, item?: Item, fields = false): Promise<RouteDetails[]> {
  return choose(server, item, (place) => server.request(routesAt, { ...place, fields }));
}

async function choose<Found extends { title: string }>(
  server: Server,
  given: Item | undefined,
  findAt: (place: Place) => Promise<Found[]>,
): Promise<Found[]> {
  // The editor's context menu passes the file's URI.
  const listed = given?.kind === "endpoint" ? given : undefined;
  const cursor = listed ? undefined : cursorPlace();
  const atCursor = cursor ? await findAt(cursor) : [];
  if (atCursor.length) {
    return atCursor;
  }
  const item = listed ?? (await pickEndpoint(server));
  const location = item && (await locate(server, item));
  const routes = location ? await findAt({ uri: location.uri, position: location.range.start }) : [];
  return routes.filter((route) => route.title === item?.title);
}

export function cursorPlace(): Place | undefined {
  const editor = vscode.window.activeTextEditor;
  if (!editor) {
    return undefined;
  }
  const { line, character } = editor.selection.active;
  return { uri: editor.document.uri.toString(), position: { line, character } };
}

async function pickEndpoint(server: Server): Promise<Item | undefined> {
  const services = await server.request(list, { name: "endpoints" });
  const choices = services.flatMap((service) =>
    flatten([service])
      .filter((item) => item.kind === "endpoint")
      .map((item) => ({
        label: plainLabel(item.title),
        description: plainLabel(
          [item.detail, services.length > 1 ? service.title : ""].filter(Boolean).join(" · "),
        ),
        item,
      })),
  );
  const placeHolder = choices.length ? "An endpoint's method, path or handler" : "No endpoints were found";
  return (await vscode.window.showQuickPick(choices, { placeHolder, matchOnDescription: true }))?.item;
}
