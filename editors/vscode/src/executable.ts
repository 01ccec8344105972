/** Choose the server's executable: the user's setting, else the one on PATH, else the private copy. */

import { homedir } from "node:os";
import type { PrivateCopy } from "./privateCopy";
import { findProgram, run, SetupError } from "./programs";

const VERSION_TIMEOUT_MS = 30_000;

export async function findExecutable(chosen: string, copy: PrivateCopy): Promise<string | undefined> {
  if (chosen) {
    const program = await findProgram(chosen);
    if (!program || !(await isUnwind(program))) {
      const fault = program ? "does not run as Unwind" : "is not the absolute path of a program";
      throw new SetupError(`unwind.serverPath names ${chosen}, which ${fault}. Correct it or clear it.`);
    }
    return program;
  }
  for (const find of [() => findProgram("unwind"), () => copy.executable()]) {
    const program = await find();
    if (program && (await isUnwind(program))) {
      return program;
    }
  }
  return undefined;
}

/** Other programs have this name, and an environment breaks when its Python is removed. */
async function isUnwind(program: string): Promise<boolean> {
  const options = { cwd: homedir(), signal: AbortSignal.timeout(VERSION_TIMEOUT_MS) };
  return /^unwind \d/m.test(await run(program, ["--version"], options).catch(() => ""));
}
