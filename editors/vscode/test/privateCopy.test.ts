/** The install's decisions, with stand-ins for Python and uv. firstRun.test.ts runs a real one. */

import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, it } from "node:test";
import { findExecutable } from "../src/executable";
import { PrivateCopy } from "../src/privateCopy";
import { findProgram } from "../src/programs";

let home: string;
let copy: PrivateCopy;
const install = () => copy.install({ python: "", onStep: () => undefined });
const program = (name: string, script: string) =>
  writeFileSync(join(home, "bin", name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });

beforeEach(() => {
  home = mkdtempSync(join(tmpdir(), "unwind install "));
  for (const folder of ["bin", "bundled"]) {
    mkdirSync(join(home, folder));
  }
  writeFileSync(join(home, "bundled/unwind_lsp-1.whl"), "one");
  process.env.PATH = join(home, "bin");
  copy = new PrivateCopy(join(home, "bundled"), join(home, "storage"));
});
afterEach(() => rmSync(home, { recursive: true }));

it("says what to install if every Python is too old", async () => {
  program("python3", "echo False");
  await assert.rejects(install(), /needs Python 3.11 or later, and found none. Install Python or uv/);
});

it("prefers uv, and installs the wheel by its path", async () => {
  program("uv", `echo "$@" >> "${home}/calls"`);
  assert.equal(await install(), await copy.executable());
  assert.match(
    readFileSync(join(home, "calls"), "utf8"),
    /^venv .*\npip install .* \.\/unwind_lsp-1\.whl\npip install .* --only-binary z3-solver z3-solver\n$/,
  );
});

it("does without Z3 where it has no wheel", async () => {
  program("uv", 'case "$*" in *z3-solver*) echo "error: no usable wheels" >&2; exit 1;; esac');
  const said: string[] = [];
  const executable = await copy.install({
    python: "",
    onStep: () => undefined,
    onOutput: (one) => said.push(one),
  });
  assert.equal(executable, await copy.executable());
  assert.match(said.join(""), /Z3 was not installed.*no usable wheels/);
});

it("leaves nothing of a failed install, and gives its cause and the next step", async () => {
  program("uv", '[ "$1" = venv ] || { echo "error: no route to the index" >&2; exit 1; }');
  await assert.rejects(install(), /no route to the index.*Check that your Python package index/);
  assert.deepEqual([readdirSync(join(home, "storage")), await copy.wasEverInstalled()], [[], false]);
});

it("replaces the copy when the wheel changes", async () => {
  program("uv", "true");
  await install();
  writeFileSync(join(home, "bundled/unwind_lsp-1.whl"), "two");
  assert.deepEqual([await copy.executable(), await copy.wasEverInstalled()], [undefined, true]);
  await install();
  assert.equal(readdirSync(join(home, "storage")).length, 1);
});

it("passes over another program named unwind", async () => {
  program("unwind", "echo a DNS resolver");
  assert.equal(await findExecutable("", copy), undefined);
  program("unwind", "echo unwind 0.1.0");
  assert.equal(await findExecutable("", copy), join(home, "bin/unwind"));
});

it("finds nothing through a relative path", async () => {
  program("unwind", "true");
  process.chdir(home);
  process.env.PATH = "bin";
  assert.deepEqual([await findProgram("unwind"), await findProgram("bin/unwind")], [undefined, undefined]);
  process.chdir(tmpdir());
});
