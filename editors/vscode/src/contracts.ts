/** The palette's way to what a contract's lens does. */

import { ExecuteCommandRequest } from "vscode-languageclient/node";
import { cursorPlace } from "./routeCommands";
import type { Server } from "./server";

/** It waits for the server, which this very command may have started. */
export async function askProver(server: Server, command: "prove" | "cancelProofs"): Promise<void> {
  await server.request(ExecuteCommandRequest.type, {
    command: `unwind.${command}`,
    arguments: [cursorPlace()?.uri ?? ""],
  });
}
