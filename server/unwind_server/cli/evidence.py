"""`unwind evidence`: add, list and remove recordings, and list the tests of each endpoint."""

import hashlib
import json
import os
import re
from pathlib import Path

from unwind_analysis.evidence.addresses import address_of
from unwind_analysis.evidence.store import EVIDENCE_FOLDER, stored_evidence
from unwind_analysis.evidence.tests.index import link_tests
from unwind_analysis.evidence.traffic.exchanges import TrafficError
from unwind_analysis.evidence.traffic.reading import read_traffic
from unwind_analysis.evidence.traffic.reducing import Choice, reduce_traffic
from unwind_analysis.evidence.weighing import Weighed
from unwind_analysis.saved.finding import is_inside
from unwind_model.evidence import EVIDENCE_VERSION, Recording, Skipped
from unwind_model.wording import counted
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import note, print_lines, print_text, write_file
from unwind_server.cli.scanning import require_folder
from unwind_server.cli.session import analyse

_NAME = re.compile(r"\w[\w.-]{0,99}")
SKIPPED: dict[Skipped, str] = {
    "otherHosts": "to other hosts",
    "staticFiles": "for static files",
    "unmatched": "that match no endpoint",
    "ambiguous": "that match several endpoints",
    "unanswered": "with no status",
}
_DIGEST_LENGTH = 8
# Objects and lists that hold only counts go on one line. No JSON string has a line break in it.
_COUNTS = re.compile(r'[\[{]\n(?:\s*(?:"\w+": )?\d+,?\n)+\s*[\]}]')


def add_traffic(file: Path, folder: Path, name: str | None, choice: Choice) -> None:
    require_folder(folder)
    try:
        data = file.read_bytes()
        kind, exchanges = read_traffic(data)
        if not exchanges:
            raise TrafficError("has no HTTP requests")
        # Browsers name an export after its host, so the file's own name is not used.
        own = f"{kind}-{hashlib.sha256(data).hexdigest()[:_DIGEST_LENGTH]}"
        target = file_for(folder, name or own, replaces=None if name else kind)
        catalog = analyse(folder).catalog
        services = [one.name for one in catalog.analysis.routing.services]
        if choice.service not in (None, *services):
            raise UsageError(f"there is no service {choice.service}; the services are {', '.join(services)}")
        endpoints, skipped, origins = reduce_traffic(catalog, exchanges, choice)
    except OSError as error:
        raise UsageError(f"{file} cannot be read: {error.strerror}") from error
    except TrafficError as error:
        raise UsageError(f"{file} {error}") from error
    recording = Recording(evidence_version=EVIDENCE_VERSION, kind=kind, endpoints=endpoints, skipped=skipped)
    if not endpoints:
        raise UsageError(
            f"{file} has no request to an endpoint of {folder} ({_skipped(recording)}); "
            "--host, --service or --strip-prefix may help"
        )
    write_recording(target, recording)
    if any(origins) and not choice.hosts:
        note(f"took {', '.join(filter(None, origins))} to be this project; --host says otherwise")
    print_lines([f"Added {target.stem}: {summary(recording)}"])
    print_lines(
        f"  {route.title}: {found.message}"
        for route, support in Weighed(catalog, catalog.analysis.routing.routes).supports.values()
        for found in support.contradictions
        if found.witness.file == f"{EVIDENCE_FOLDER}/{target.name}"
    )


def list_evidence(folder: Path) -> None:
    require_folder(folder)
    stored = stored_evidence(folder)
    print_lines(
        f"{one.name}: {summary(one.recording) if one.recording else f'not used, as it {one.problem}'}"
        for one in stored
    )
    if not stored:
        note(f"{folder / EVIDENCE_FOLDER} has no recordings")


def remove_evidence(name: str, folder: Path) -> None:
    require_folder(folder)
    stored = {one.name: one for one in stored_evidence(folder)}
    if name not in stored:
        raise UsageError(
            f"there is no recording {name}; there {'are ' + ', '.join(stored) if stored else 'is none'}"
        )
    file = folder / stored[name].path
    if stored[name].problem:
        raise UsageError(f"{file} {stored[name].problem}, so it is yours to delete")
    try:
        file.unlink()
    except OSError as error:
        raise UsageError(f"{file} cannot be removed: {error.strerror}") from error
    print_lines([f"Removed {name}"])


def list_tests(folder: Path, *, as_json: bool) -> None:
    analysis = analyse(folder).analysis
    tests = link_tests(analysis)
    routes = {address_of(one): one for one in analysis.routing.routes}
    if as_json:
        listed: list[dict[str, object]] = [
            {"service": route.service, "method": route.method, "path": route.path, "test": one.test}
            | {"file": one.span.path, "line": analysis.line(one.span), "status": one.status}
            for address, route in routes.items()
            for one in tests.get(address, ())
        ]
        print_text(json.dumps(listed, indent=2) + "\n")
        return
    for address, route in routes.items():
        own = [
            f"  {one.status or '-':3}  {analysis.where(one.span)}  {one.test}"
            for one in tests.get(address, ())
        ]
        print_lines([route.title, *own] if own else [])
    print_lines([f"Tests reach {len(tests)} of {counted(len(routes), 'endpoint')}."])


def file_for(folder: Path, name: str, *, replaces: str | None) -> Path:
    """Only an earlier recording of the kind that it `replaces` may be in the way."""
    if not _NAME.fullmatch(name):
        raise UsageError(f"{name!r} cannot name a recording: use letters, digits, dots and dashes")
    file = folder / EVIDENCE_FOLDER / f"{name}.json"
    if not is_inside(file, folder):
        raise UsageError(f"{file} leads out of {folder}")
    earlier = next((one.recording for one in stored_evidence(folder) if one.name == name), None)
    if os.path.lexists(file) and not (earlier and earlier.kind == replaces):
        raise UsageError(f"{file} is already there; remove it, or choose another --name")
    return file


def write_recording(file: Path, recording: Recording) -> None:
    text = json.dumps(recording.model_dump(mode="json", by_alias=True, exclude_defaults=True), indent=2)
    write_file(file, _COUNTS.sub(lambda one: json.dumps(json.loads(one[0])), text) + "\n")


def summary(recording: Recording) -> str:
    if recording.kind == "trace":
        calls = [count for one in recording.files.values() for _, _, count in one.functions]
        loaded = counted(sum(one.loaded for one in recording.files.values()), "loaded file")
        return f"{sum(map(bool, calls))} of {counted(len(calls), 'function')} ran, in {loaded}"
    requests = sum(own.count for one in recording.endpoints for own in one.responses.values())
    rest = f"; left out {_skipped(recording)}" if recording.skipped else ""
    return f"{counted(requests, 'request')} to {counted(len(recording.endpoints), 'endpoint')}{rest}"


def _skipped(recording: Recording) -> str:
    return ", ".join(f"{count} {SKIPPED[reason]}" for reason, count in recording.skipped.items())
