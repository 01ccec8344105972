#!/usr/bin/env python3
"""Score `unwind spec DIR --json` against what the frameworks themselves report.

See README.md beside this file for the truth format and the matching rules.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

Json = dict[str, Any]

HERE = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("CORPUS_CACHE", Path.home() / ".cache" / "unwind-corpus"))
UNSCORED_METHODS = {"HEAD", "OPTIONS", "TRACE", "CONNECT"}
DETAILS = ("query", "body", "required", "status", "response")
ASPECTS = ("routes", *DETAILS, "tables", "columns")
PARAMETER = re.compile(r"\{[^{}]*\}")


class UnavailableError(Exception):
    """The application's source could not be had, or the scan of it failed."""


@dataclass
class Score:
    """The expected and the reported facts of one aspect."""

    expected: set[str] = field(default_factory=set)
    reported: set[str] = field(default_factory=set)

    @property
    def precision(self) -> float:
        if not self.reported:
            return 0.0 if self.expected else 1.0
        return len(self.expected & self.reported) / len(self.reported)

    @property
    def recall(self) -> float:
        return len(self.expected & self.reported) / len(self.expected) if self.expected else 1.0


def run(*command: str | Path, cwd: Path | None = None, timeout: int = 600) -> str:
    try:
        done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=timeout)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UnavailableError(str(error)) from error
    if done.returncode:
        raise UnavailableError(f"{command[0]} exited {done.returncode}: {done.stderr[-300:].strip()}")
    return done.stdout


def find_clone(source: Json) -> Path:
    """Return a git directory under $CORPUS_CLONES that holds the pinned commit."""
    if clones := os.environ.get("CORPUS_CLONES"):
        for head in (h for depth in (1, 2, 3) for h in Path(clones).glob("*/" * depth + "HEAD")):
            probe = ["git", "--git-dir", str(head.parent), "cat-file", "-e", source["commit"]]
            if subprocess.run(probe, capture_output=True).returncode == 0:
                return head.parent
    raise UnavailableError(f"needs a clone of {source['repo']} under $CORPUS_CLONES")


def check_out(source: Json, root: str, out: Path) -> None:
    """Write the commit's files under `root`, passing over blobs that a partial clone lacks."""
    git = ["git", "--git-dir", str(find_clone(source)), "--work-tree", str(out)]
    env = {**os.environ, "GIT_INDEX_FILE": str(out.parent / "index"), "GIT_NO_LAZY_FETCH": "1"}
    tree = [source["commit"]] if root == "." else [f"--prefix={root}/", f"{source['commit']}:{root}"]
    subprocess.run([*git, "read-tree", *tree], env=env, check=True)
    subprocess.run([*git, "checkout-index", "--all"], env=env)  # git names each missing file
    if not (out / root).is_dir():
        raise UnavailableError(f"{source['repo']} has no {root} at {source['commit']}")


def unpack(source: Json, root: str, scratch: Path) -> Path:
    """Unpack the pinned source, running none of it, and return its top folder."""
    out = scratch / "out"
    out.mkdir()
    match source["kind"]:
        case "github":
            check_out(source, root, out)
        case "pypi":
            pin = f"{source['package']}=={source['version']}"
            flags = ["--no-deps", "--only-binary=:all:", "--ignore-requires-python"]
            run(sys.executable, "-m", "pip", "download", *flags, pin, cwd=scratch)
            shutil.unpack_archive(next(scratch.glob("*.whl")), out, "zip")
        case "npm":
            run("npm", "pack", "--ignore-scripts", f"{source['package']}@{source['version']}", cwd=scratch)
            run("tar", "xf", next(scratch.glob("*.tgz")), "-C", out, "--strip-components=1")
        case "debian":
            run("apt-get", "download", f"{source['package']}={source['version']}", cwd=scratch)
            run("dpkg-deb", "-x", next(scratch.glob("*.deb")), out)
    return out


def source_root(truth: Json) -> Path:
    """Return the folder to scan, unpacking the application on first use."""
    pin = truth["source"].get("version") or truth["source"]["commit"][:10]
    top = CACHE / f"{truth['name']}-{pin}"
    if not top.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            unpack(truth["source"], truth["root"], Path(scratch)).rename(top)
    return top / str(truth["root"])


def shape(path: str) -> str:
    """Reduce a path to what identifies it: no parameter names, no trailing slash."""
    return PARAMETER.sub("{}", path.replace("*", "{}")).rstrip("/") or "/"


def by_route(endpoints: list[Json], truth: Json) -> dict[str, Json]:
    any_verb = {shape(e["path"]) for e in truth["endpoints"] if e["method"] == "ANY"}
    named = {(e["method"], shape(e["path"])) for e in truth["endpoints"]}
    globs = [PARAMETER.sub("{}", rule["path"]) for rule in truth.get("unscored", [])]
    known = {path for _, path in named}
    routes: dict[str, Json] = {}
    for endpoint in endpoints:
        method, path = endpoint["method"].upper(), shape(endpoint["path"])
        unscored = any(fnmatchcase(form, glob) for glob in globs for form in (path, path + "/"))
        if method in UNSCORED_METHODS or (unscored and path not in known):
            continue
        if path in any_verb and (method, path) not in named:
            method = "ANY"
        routes.setdefault(f"{method} {path}", endpoint)
    return routes


def objects(schema: Any, spec: Json, seen: tuple[str, ...] = ()) -> Iterator[Json]:
    """Yield the object schemas behind references, unions and arrays."""
    if not isinstance(schema, dict):
        return
    if (ref := schema.get("$ref")) and ref not in seen:
        yield from objects(spec.get("schemas", {}).get(ref.split("/")[-1]), spec, (*seen, ref))
    parts = [part for key in ("allOf", "anyOf", "oneOf") for part in schema.get(key, [])]
    for part in [*parts, schema.get("items")]:
        yield from objects(part, spec, seen)
    yield schema


def required(schema: Any, spec: Json, seen: tuple[str, ...] = ()) -> set[str]:
    """Return the properties that every object accepted by the schema must have."""
    if not isinstance(schema, dict):
        return set()
    names = set(schema.get("required", []))
    if (ref := schema.get("$ref")) and ref not in seen:
        names |= required(spec.get("schemas", {}).get(ref.split("/")[-1]), spec, (*seen, ref))
    for part in [*schema.get("allOf", []), schema.get("items")]:
        names |= required(part, spec, seen)
    choices = [c for key in ("anyOf", "oneOf") for c in schema.get(key, []) if c != {"type": "null"}]
    if choices:
        names |= set.intersection(*(required(choice, spec, seen) for choice in choices))
    return names


def details(endpoint: Json, spec: Json) -> Json:
    """Restate a Spec endpoint in the truth format."""

    def names(schema: Any) -> list[str]:
        return [name for part in objects(schema, spec) for name in part.get("properties", [])]

    responses = endpoint.get("responses") or {}
    status = min((code for code in responses if code[0] in "23"), default=None)
    return {
        "query": [p["name"] for p in endpoint.get("parameters", []) if p["in"] == "query"],
        "body": names(endpoint.get("request")),
        "required": sorted(required(endpoint.get("request"), spec)),
        "status": status or [],
        "response": names(responses.get(status)),
    }


def facts(owner: str, values: Any) -> set[str]:
    return {f"{owner}: {value}" for value in (values if isinstance(values, list) else [values])}


def score(truth: Json, spec: Json) -> dict[str, Score]:
    """Compare a Spec with the truth, for each aspect that the truth speaks of."""
    expected, reported = by_route(truth["endpoints"], truth), by_route(spec["endpoints"], truth)
    scores = {"routes": Score(set(expected), set(reported))}
    for route, endpoint in expected.items():
        found = details(reported[route], spec) if route in reported else {}
        for aspect in DETAILS:
            if aspect in endpoint:
                tally = scores.setdefault(aspect, Score())
                tally.expected |= facts(route, endpoint[aspect])
                tally.reported |= facts(route, found.get(aspect, []))
    if truth.get("entities"):
        tables = {entity["table"]: entity["columns"] for entity in truth["entities"]}
        stored = [entity for entity in spec.get("entities", []) if entity.get("table")]
        scores["tables"] = Score(set(tables), {entity["table"] for entity in stored})
        columns = scores["columns"] = Score()
        for table, names in tables.items():
            columns.expected |= facts(table, names)
        for entity in stored:
            if entity["table"] in tables:
                names = [f["column"] for f in entity.get("fields", []) if f.get("column")]
                columns.reported |= facts(entity["table"], names)
    return {aspect: scores[aspect] for aspect in ASPECTS if aspect in scores}


def load_truths(corpus: Path) -> Iterator[Json]:
    for path in sorted(corpus.glob("apps/*.json")):
        yield json.loads(path.read_text())
    for path in sorted(corpus.glob("cases/*/expected.json")):
        yield {**json.loads(path.read_text()), "name": path.parent.name, "case": path.parent}


def labels(truth: Json) -> set[str]:
    return {truth["name"], *truth["stack"], "cases" if "case" in truth else "apps"}


def scan(truth: Json, unwind: str) -> tuple[Json, float]:
    """Return the Spec that Unwind prints and the seconds that it took."""
    with tempfile.TemporaryDirectory() as scratch:
        if "case" in truth:
            hide = shutil.ignore_patterns("expected.json")
            root = shutil.copytree(truth["case"], Path(scratch) / "app", ignore=hide)
        else:
            root = source_root(truth)
        started = time.perf_counter()
        output = run(*shlex.split(unwind), "spec", root, "--json", timeout=300)
        seconds = time.perf_counter() - started
    try:
        return json.loads(output), seconds
    except json.JSONDecodeError as error:
        raise UnavailableError(f"the output is not JSON: {error}") from error


def report(truth: Json, args: argparse.Namespace) -> bool | None:
    """Print one row, and return whether it reaches the floor, or None with nothing to score."""
    try:
        spec, seconds = scan(truth, args.unwind)
    except UnavailableError as error:
        print(f"FAIL {truth['name']:<34} not scored: {error}")
        return False
    scores = {a: s for a, s in score(truth, spec).items() if a in args.aspects}
    if not scores:
        print(f"--   {truth['name']:<34} its truth has none of these aspects")
        return None
    ids = [endpoint["id"] for endpoint in spec["endpoints"]]
    if repeats := len(ids) - len(set(ids)):
        print(f"FAIL {truth['name']:<34} {repeats} endpoints repeat an id")
        return False
    floor = 1.0 if "case" in truth else args.floor
    passed = all(min(s.precision, s.recall) >= floor for s in scores.values())
    cells = (f"{a} {s.precision:.1%}/{s.recall:.1%} of {len(s.expected)}" for a, s in scores.items())
    print(f"{'ok  ' if passed else 'FAIL'} {truth['name']:<34} {seconds:5.1f}s  " + "  ".join(cells))
    if args.diff:
        for aspect, tally in scores.items():
            for fact in sorted(tally.expected ^ tally.reported):
                print(f"       {'missing' if fact in tally.expected else 'extra  '} {aspect}  {fact}")
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="application, case or stack names; 'apps' or 'cases'")
    parser.add_argument("--unwind", default=".venv/bin/unwind", help="the command to score")
    parser.add_argument("--corpus", type=Path, default=HERE, help="a folder with apps/ and cases/")
    parser.add_argument("--aspects", type=lambda text: text.split(","), default=ASPECTS)
    parser.add_argument(
        "--floor", type=float, default=0.98, help="least precision and recall per application"
    )
    parser.add_argument("--diff", action="store_true", help="list each missing and extra fact")
    parser.add_argument("--where", action="store_true", help="only unpack, and print each folder")
    args = parser.parse_args()
    if unknown := set(args.aspects) - set(ASPECTS):
        parser.error(f"unknown aspects: {', '.join(sorted(unknown))}")

    truths = list(load_truths(args.corpus))
    if unknown := set(args.names).difference(*map(labels, truths)):
        parser.error(f"nothing in the corpus is named {', '.join(sorted(unknown))}")
    truths = [truth for truth in truths if not args.names or labels(truth) & set(args.names)]
    if args.where:
        try:
            for truth in truths:
                print(truth.get("case") or source_root(truth))
        except UnavailableError as error:
            sys.exit(str(error))
        return 0
    results = {t["name"]: passed for t in truths if (passed := report(t, args)) is not None}
    failed = [name for name, passed in results.items() if not passed]
    print(
        f"{len(results) - len(failed)} of {len(results)} reach the floor" + "".join(f"; {n}" for n in failed)
    )
    return 1 if failed or not results else 0


if __name__ == "__main__":
    sys.exit(main())
