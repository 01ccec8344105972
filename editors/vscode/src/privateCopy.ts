/**
 * The server, installed from the bundled wheel into an environment of its own.
 *
 * Each attempt gets a new folder, which counts only once its marker is written. So an install that was cut
 * short, or that another window is running, is never started as a server.
 */

import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { findProgram, type RunOptions, run, SetupError } from "./programs";

const MARKER = "installed";
const PYTHON_NAMES = ["python3", "python", "py", "python3.14", "python3.13", "python3.12", "python3.11"];
const IS_WINDOWS = process.platform === "win32";

export interface InstallOptions extends Omit<RunOptions, "cwd"> {
  python: string;
  onStep: (step: string) => void;
}

export class PrivateCopy {
  constructor(
    private readonly bundled: string,
    private readonly storage: string,
    /** The SDKs for models are large, so only those who have set a provider get them. */
    private readonly needsModels: () => boolean = () => false,
  ) {}

  /** Return the executable that was installed from this very wheel. */
  async executable(): Promise<string | undefined> {
    const prefix = await this.prefix();
    const current = (await this.installed()).find((name) => name.startsWith(prefix));
    return current && programIn(join(this.storage, current), "unwind");
  }

  /** If so, the user has agreed to an install before, and an update needs no question. */
  async wasEverInstalled(): Promise<boolean> {
    return (await this.installed()).length > 0;
  }

  async install({ python, onStep, ...options }: InstallOptions): Promise<string> {
    const here = { ...options, cwd: this.bundled };
    const uv = await findProgram("uv");
    const interpreter = uv && !python ? ">=3.11" : await findPython(python, here);
    const [prefix, earlier] = [await this.prefix(), await this.installed()];
    await mkdir(this.storage, { recursive: true });
    const home = await mkdtemp(join(this.storage, prefix));
    // Relative names, as uv splits a constraint's path at spaces.
    const wheel = `./${await this.wheel()}${this.extra()}`;
    const add = (...packages: string[]) => {
      const [own, listed] = [programIn(home, "python"), ["--constraint", "constraints.txt", ...packages]];
      return uv
        ? run(uv, ["pip", "install", "--compile-bytecode", "--python", own, ...listed], here)
        : run(own, ["-I", "-m", "pip", "install", "--no-input", ...listed], here);
    };
    let advice = "Set unwind.pythonPath to another Python, or on Debian and Ubuntu install python3-venv.";
    try {
      onStep("creating an environment");
      await (uv
        ? run(uv, ["venv", "--no-project", "--python", interpreter, home], here)
        : run(interpreter, ["-I", "-m", "venv", home], here));
      advice = "Check that your Python package index can be reached, and try again.";
      onStep("downloading its libraries");
      await add(wheel);
      onStep("downloading the prover");
      // To build Z3 takes many minutes, and all but proofs works without it.
      await add("--only-binary", "z3-solver", "z3-solver").catch((error: Error) => {
        options.signal?.throwIfAborted();
        options.onOutput?.(`Z3 was not installed, so contracts will not be proved (${error.message}).`);
      });
      await writeFile(join(home, MARKER), "");
    } catch (error) {
      await remove(home);
      throw new SetupError(`Unwind's server could not be installed (${(error as Error).message}). ${advice}`);
    }
    await Promise.all(earlier.map((name) => remove(join(this.storage, name))));
    return programIn(home, "unwind");
  }

  private async wheel(): Promise<string> {
    const wheel = (await readdir(this.bundled).catch(() => [])).find((name) => name.endsWith(".whl"));
    if (!wheel) {
      throw new SetupError("This build of the extension has no server in it. Build it with `make vsix`.");
    }
    return wheel;
  }

  private extra(): string {
    return this.needsModels() ? "[models]" : "";
  }

  private async prefix(): Promise<string> {
    const bytes = await readFile(join(this.bundled, await this.wheel()));
    return `server-${createHash("sha256").update(bytes).update(this.extra()).digest("hex").slice(0, 12)}-`;
  }

  private async installed(): Promise<string[]> {
    const names = await readdir(this.storage).catch(() => []);
    return names.filter((name) => existsSync(join(this.storage, name, MARKER)));
  }
}

async function findPython(chosen: string, options: RunOptions): Promise<string> {
  for (const name of chosen ? [chosen] : PYTHON_NAMES) {
    const program = await findProgram(name);
    const check = ["-I", "-c", "import sys; print(sys.version_info >= (3, 11))"];
    if (program && (await run(program, check, options).catch(() => "")).includes("True")) {
      return program;
    }
  }
  throw new SetupError(
    chosen
      ? `unwind.pythonPath names ${chosen}, which is not Python 3.11 or later. Correct it or clear it.`
      : "Unwind needs Python 3.11 or later, and found none. Install Python or uv, or set unwind.pythonPath.",
  );
}

function programIn(home: string, name: string): string {
  return IS_WINDOWS ? join(home, "Scripts", `${name}.exe`) : join(home, "bin", name);
}

/** On Windows, a folder that another window's server runs from cannot be removed. */
function remove(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true, maxRetries: 3 }).catch(() => undefined);
}
