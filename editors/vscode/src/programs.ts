/** Find and run programs in ways that a workspace cannot steer. */

import { spawn } from "node:child_process";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import which from "which";

/** Something that the user can mend. The message ends with the next step. */
export class SetupError extends Error {}

export interface RunOptions {
  cwd: string;
  signal?: AbortSignal;
  onOutput?: (text: string) => void;
}

/** Take an absolute path, one under `~`, or a name on PATH. Anything relative could lead into a workspace. */
export async function findProgram(name: string): Promise<string | undefined> {
  const expanded = /^~[/\\]/.test(name) ? join(homedir(), name.slice(2)) : name;
  return (await which(expanded, { all: true, nothrow: true }))?.find(isAbsolute);
}

/** Return what the program printed. If it fails, the error holds its last lines. */
export function run(program: string, args: string[], { cwd, signal, onOutput }: RunOptions): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { cwd, signal, stdio: ["ignore", "pipe", "pipe"], windowsHide: true });
    let output = "";
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text: string) => {
        output += text;
        onOutput?.(text);
      });
    }
    child.on("error", reject);
    child.on("close", (code) => {
      const lines = output.split("\n").filter((line) => line.trim());
      const cause = lines.findLast((line) => /error|not available/i.test(line)) ?? lines.at(-1);
      return code === 0 ? resolve(output) : reject(new Error(cause?.trim() ?? `it exited with ${code}`));
    });
  });
}
