import * as vscode from "vscode";
import { askProver } from "./contracts";
import type { DiagramPanel } from "./diagramPanel";
import { exportOpenApi, openSpec } from "./documents";
import type { FlowPanel } from "./flowPanel";
import { locate, show } from "./navigation";
import { flowsAt, type Item, nextHole, nodeAt, routesAt, scenariosOf, testsAt } from "./protocol";
import { chooseVerdict, confirmItem, withdrawDecision } from "./review";
import {
  chooseFlows,
  copy,
  cursorPlace,
  goToEndpoint,
  goToProvenance,
  openFlow,
  pickSource,
  showProvenance,
} from "./routeCommands";
import { runAllScenarios } from "./scenarios";
import type { Server } from "./server";
import { plainMessage } from "./text";

export function registerCommands(
  server: Server,
  diagrams: DiagramPanel,
  flows: FlowPanel,
  log: vscode.LogOutputChannel,
): vscode.Disposable {
  const commands: Record<string, (...args: never[]) => Promise<void> | void> = {
    goToEndpoint: () => goToEndpoint(server),
    showFlow: async (item?: Item) => openFlow(flows, await chooseFlows(server, item)),
    showProvenance: (item?: Item) => goToProvenance(server, item),
    copyPath: (item?: Item) => copy(server, "path", item),
    copyAsCurl: (item?: Item) => copy(server, "curl", item),
    copyAsHttp: (item?: Item) => copy(server, "http", item),
    openSpec: () => openSpec(server),
    showDiagrams: (item?: Item) => diagrams.show(item?.kind === "entity" ? item : undefined),
    exportOpenApi: () => exportOpenApi(server),
    confirmItem: (item?: Item) => confirmItem(server, item),
    chooseVerdict: (item?: Item) => chooseVerdict(server, item),
    withdrawDecision: (item?: Item) => withdrawDecision(server, item),
    proveContracts: () => askProver(server, "prove"),
    stopProving: () => askProver(server, "cancelProofs"),
    runAllScenarios,
    nextHole: () => goToNextHole(server),
    showItem: (item: Item) => showItem(server, item),
    install: () => server.restart({ install: true }),
    restart: () => server.restart(),
    showLog: () => log.show(),
  };
  server.intercept = async (command, args, next) => {
    if (command === "unwind.openFlow") {
      return openFlow(flows, await server.request(flowsAt, { uri: args[0], position: args[1] }));
    }
    if (command === "unwind.goToProvenance") {
      return showProvenance(await server.request(routesAt, { uri: args[0], position: args[1] }));
    }
    if (command === "unwind.goToSpec") {
      return showProvenance([await server.request(nodeAt, { uri: args[0], position: args[1] })]);
    }
    if (command === "unwind.goToTests") {
      return pickSource(await server.request(testsAt, { uri: args[0], position: args[1] }), "Which test?");
    }
    if (command === "unwind.goToScenarios") {
      return pickSource(await server.request(scenariosOf, { uri: args[0], ids: args[1] }), "Which scenario?");
    }
    if (command === "unwind.runScenarios" && !vscode.workspace.isTrusted) {
      void vscode.window.showWarningMessage(
        "Scenarios send this folder's requests to your service. Trust the workspace first.",
      );
      return {};
    }
    if (command === "unwind.fillHole" && !vscode.workspace.isTrusted) {
      void vscode.window.showWarningMessage(
        "Filling a hole runs your command in this folder. Trust the workspace first.",
      );
      return false;
    }
    return next(command, args);
  };
  const registered = Object.entries(commands).map(([name, command]) =>
    vscode.commands.registerCommand(`unwind.${name}`, async (...args: never[]) => {
      try {
        await command(...args);
      } catch (error) {
        void vscode.window.showErrorMessage(plainMessage((error as Error).message));
      }
    }),
  );
  return vscode.Disposable.from(...registered);
}

async function showItem(server: Server, item: Item): Promise<void> {
  const location = await locate(server, item);
  if (location) {
    await show(location);
  }
}

async function goToNextHole(server: Server): Promise<void> {
  const cursor = cursorPlace();
  const location = await server.request(nextHole, {
    uri: cursor?.uri ?? "",
    line: cursor?.position.line ?? 0,
  });
  if (location) {
    await show(location);
  } else {
    void vscode.window.showInformationMessage("There are no unfilled holes.");
  }
}
