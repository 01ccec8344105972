"""Rebuild real applications from their Specs with each shipped kit, and check what comes out."""

import argparse
import http.client
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import venv
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from benchmarks.corpus.score import CACHE, HERE, UnavailableError, load_truths, run, source_root
from unwind_analysis.text import Text
from unwind_play.holes import find_holes
from unwind_play.kits.sources import shipped_names
from unwind_play.targets.opening import Target, open_target

UNWIND = Path(sys.executable).with_name("unwind")
# Each application, with its service if it has several.
APPLICATIONS = {
    "express-realworld": None,
    "fastapi-template": None,
    "nestjs-boilerplate": None,
    "prefect": "prefect",
}
# Their suites take too long.
WITHOUT_SUITES = ("prefect",)
COLUMNS = (
    "Application | Kit | Type-checks | Migrates | Boots | Second run | Nodes | Missing | Different "
    "| Complete | CRUD filled | All handlers filled | Suites"
)
LOOPBACK = "127.0.0.1"
COMMAND_SECONDS = 1800
BOOT_SECONDS = 180
SHOWN_CHARACTERS = 2000


@dataclass
class Service:
    """A target, with its kit's libraries in reach. `failures` says what has gone wrong with it."""

    target: Target
    environment: dict[str, str]
    failures: list[str]

    def passes(self, name: str, *options: str) -> bool:
        done = subprocess.run(
            [*self.target.kit.commands[name], *options],
            cwd=self.target.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=COMMAND_SECONDS,
        )
        if done.returncode:
            self.failures.append(f"{name} failed: {(done.stdout + done.stderr)[-SHOWN_CHARACTERS:]}")
        return not done.returncode

    def suites(self) -> str:
        """Run the generated suites, and count what comes of them."""
        report = self.target.folder / "suites.xml"
        if (self.target.folder / "package.json").exists():
            self.passes("test", "--", "tests/suites", "--reporter=junit", f"--outputFile={report}")
        else:
            self.passes("test", "tests/suites", "--quiet", "--tb=line", f"--junitxml={report}")
        if not report.exists():
            return "did not run"
        counts = Counter[str]()
        for case in ElementTree.parse(report).iter("testcase"):
            faults = [*case.iter("failure"), *case.iter("error")]
            self.failures += (f"{case.get('name')}: {one.get('message')}" for one in faults)
            counts["failed" if faults else "passed" if case.find("skipped") is None else "pending"] += 1
        return ", ".join(f"{counts[one]} {one}" for one in ("passed", "pending", "failed"))

    def boots(self) -> bool:
        with socket.create_server((LOOPBACK, 0)) as probe:
            port = probe.getsockname()[1]
        with tempfile.TemporaryFile("w+") as log:
            process = subprocess.Popen(
                self.target.kit.commands["start"],
                cwd=self.target.folder,
                env=self.environment | {"HOST": LOOPBACK, "PORT": str(port)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            try:
                has_answered = _answers(process, port)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            log.seek(0)
            self.failures += [] if has_answered else [f"start failed: {log.read()[-SHOWN_CHARACTERS:]}"]
        return has_answered


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"by default all of: {', '.join(APPLICATIONS)}")
    parser.add_argument("--kit", choices=shipped_names(), help="by default each")
    parser.add_argument(
        "--specs", type=Path, metavar="DIR", help="take NAME.json from here, and scan nothing"
    )
    parser.add_argument(
        "--libraries",
        type=Path,
        default=CACHE / "kit-libraries",
        metavar="DIR",
        help="use its node_modules and venv, and install what it lacks",
    )
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the targets in this new folder")
    options = parser.parse_args()
    if unknown := set(options.names) - APPLICATIONS.keys():
        parser.error(f"{min(unknown)} is not among {', '.join(APPLICATIONS)}")
    if options.keep and options.keep.exists():
        parser.error(f"{options.keep} exists already")
    print(f"| {COLUMNS} |\n|{'---|' * len(COLUMNS.split('|'))}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        failures = list(_measure(options, (options.keep or Path(scratch)).absolute()))
    sys.exit("\n".join(["", *failures]) if failures else 0)


def _measure(options: argparse.Namespace, work: Path) -> Iterator[str]:
    """Print a row for each rebuild, and yield the failures."""
    for name in options.names or APPLICATIONS:
        try:
            spec = options.specs / f"{name}.json" if options.specs else _scanned(name, work)
            for kit in [options.kit] if options.kit else shipped_names():
                failures: list[str] = []
                cells = _rebuild(
                    name, spec, kit, work / f"{name}-{kit}", options.libraries.absolute(), failures
                )
                print(f"| {' | '.join(map(str, (name, kit, *cells)))} |", flush=True)
                yield from (f"{name} with {kit}: {one}" for one in failures)
        except (UnavailableError, OSError, subprocess.TimeoutExpired) as error:
            yield f"{name} was not rebuilt: {error}"


def _scanned(name: str, work: Path) -> Path:
    root = source_root(next(one for one in load_truths(HERE) if one["name"] == name))
    work.mkdir(parents=True, exist_ok=True)
    run(UNWIND, "spec", root, "-o", work / f"{name}.json", timeout=COMMAND_SECONDS)
    return work / f"{name}.json"


def _rebuild(
    name: str, spec: Path, kit: str, folder: Path, libraries: Path, failures: list[str]
) -> list[object]:
    chosen = ["--service", service] if (service := APPLICATIONS[name]) else []
    versions = []
    for _ in range(2):
        run(UNWIND, "play", "generate", "--spec", spec, "--kit", kit, "--target", folder, *chosen)
        versions.append({path: path.read_bytes() for path in folder.rglob("*") if path.is_file()})
    first, second = versions
    changed = sorted(
        path.name for path in first.keys() | second.keys() if first.get(path) != second.get(path)
    )
    failures += [f"a second run changed {', '.join(changed)}"] if changed else []
    target = open_target(folder)
    rated = [*_ratings(folder, failures), *_fills(target, failures)]
    built = _with_libraries(target, libraries, failures)
    verdicts = [
        "yes" if one else "no" for one in (built.passes("check"), built.passes("migrate"), built.boots())
    ]
    suites = built.suites() if name not in WITHOUT_SUITES else "not run"
    return [*verdicts, f"{len(changed)} files differ" if changed else "same", *rated, suites]


def _ratings(folder: Path, failures: list[str]) -> list[object]:
    command = [str(UNWIND), "play", "verify", "--target", str(folder), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=COMMAND_SECONDS)
    if not done.stdout:
        raise UnavailableError(f"verify failed: {done.stderr[-SHOWN_CHARACTERS:]}")
    report = json.loads(done.stdout)
    for node in (one for one in report["nodes"] if one["state"] in ("missing", "different")):
        failures.append(
            " ".join([f"{node['id']} is {node['state']}.", *(d["message"] for d in node["differences"])])
        )
    counts = report["counts"]
    return [
        len(report["nodes"]),
        counts["missing"],
        counts["different"],
        f"{report['completeness']['percent']}%",
    ]


def _fills(target: Target, failures: list[str]) -> list[object]:
    """Only conventions have filled anything in a target that was just generated."""
    texts = {path: Text((target.folder / path).read_bytes()) for path in target.state.files}
    filled = {one.id for path, text in texts.items() for one in find_holes(path, text).holes if one.is_filled}
    routes = target.design.routes
    crud = {one.gap.id for one in routes if one.endpoint.handling and one.endpoint.handling.kind == "crud"}
    failures += (f"{one} is a single CRUD shape, and is not filled" for one in sorted(crud - filled))
    count = sum(one.gap.id in filled for one in routes)
    return [f"{len(crud & filled)} of {len(crud)}", f"{count} of {len(routes)} ({count / len(routes):.0%})"]


def _with_libraries(target: Target, libraries: Path, failures: list[str]) -> Service:
    """A kit needs the same libraries for every Spec, so its setup runs once."""
    is_node = (target.folder / "package.json").exists()
    shared, own = libraries / ("node_modules" if is_node else "venv"), target.folder / "node_modules"
    path = os.pathsep.join([str(libraries / "venv" / "bin"), os.environ.get("PATH", os.defpath)])
    # The service must use its own SQLite file, whichever database the shell is set up for.
    addresses = ("DATABASE_URL", "TEST_DATABASE_URL")
    inherited = {name: value for name, value in os.environ.items() if name not in addresses}
    service = Service(target, inherited | {"PATH": path}, failures)
    if not shared.exists():
        libraries.mkdir(parents=True, exist_ok=True)
        if not is_node:
            venv.create(shared, with_pip=True, symlinks=True)
        if not service.passes("setup"):
            shutil.rmtree(shared, ignore_errors=True)
            raise UnavailableError(failures[-1])
        if is_node:
            shutil.move(own, shared)
    if is_node:
        own.symlink_to(shared)
    return service


def _answers(process: subprocess.Popen[bytes], port: int) -> bool:
    """A path that no Spec has must be refused, and not fail."""
    deadline = time.monotonic() + BOOT_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with (
            suppress(OSError),
            closing(http.client.HTTPConnection(LOOPBACK, port, timeout=BOOT_SECONDS)) as to,
        ):
            to.request("GET", "/no/such/path/at/all")
            return to.getresponse().status < http.HTTPStatus.INTERNAL_SERVER_ERROR
        time.sleep(0.2)
    return False


if __name__ == "__main__":
    main()
