"""`unwind openapi`."""

import re
from itertools import count
from pathlib import Path
from typing import Any

from unwind_analysis.compile import compile_spec
from unwind_model.spec import CHECKSUM_KEY
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import note, print_text, write_file
from unwind_server.cli.session import Session, analyse
from unwind_server.documents import BLANK_CHECKSUM, openapi_data, text_checksum, to_text

# A written file ends with a checksum of the rest. It tells a file that can be replaced from an edited one.
_CHECKSUM = re.compile(rf'{CHECKSUM_KEY}"?: "?sha256-([0-9a-f]{{16}})')
_LONGEST_STEM = 100


def export_openapi(
    folder: Path, service: str | None, document_format: str | None, output: Path | None, *, force: bool
) -> None:
    _refuse_to_overwrite(output, force=force)
    session = analyse(folder)
    names = _services(session, folder, service)
    if service is None and len(names) > 1:
        note(f"{len(names)} services are merged into one document; choose with --service: {', '.join(names)}")
    is_json = (
        document_format == "json" if document_format else output is not None and output.suffix == ".json"
    )
    _emit(openapi_data(compile_spec(*session), service, session.analysis.root.name), output, is_json=is_json)


def export_each_service(folder: Path, service: str | None, suffix: str, target: Path, *, force: bool) -> None:
    session = analyse(folder)
    files: dict[str, Path] = {}
    for name in _services(session, folder, service):
        # A service is named by the project's manifest, which must not choose where a file goes.
        stem = re.sub(r"[^\w-]+", "-", name).strip("-").lower()[:_LONGEST_STEM] or "service"
        choices = (target / f"{stem}{f'-{n}' if n > 1 else ''}.openapi.{suffix}" for n in count(1))
        files[name] = next(path for path in choices if path not in files.values())
    wanted = {name: path for name, path in files.items() if service in (None, name)}
    for path in wanted.values():
        _refuse_to_overwrite(path, force=force)
    spec = compile_spec(*session)
    for name, path in wanted.items():
        _emit(openapi_data(spec, name, session.analysis.root.name), path, is_json=suffix == "json")
        note(f"wrote {path}")
    if not wanted:
        note(f"there are no services in {folder}")


def _services(session: Session, folder: Path, wanted: str | None) -> list[str]:
    names = [one.name for one in session.analysis.routing.services]
    if wanted is not None and wanted not in names:
        raise UsageError(f"there is no service {wanted!r} in {folder}; it has {', '.join(names) or 'none'}")
    return names


def _emit(data: dict[str, Any], output: Path | None, *, is_json: bool) -> None:
    if output is not None:
        data = {**data, CHECKSUM_KEY: f"sha256-{BLANK_CHECKSUM}"}
    text = to_text(data, is_json=is_json)
    if output is None:
        print_text(text)
    else:
        before, _, after = text.rpartition(BLANK_CHECKSUM)
        write_file(output, before + text_checksum(text) + after)


def _refuse_to_overwrite(output: Path | None, *, force: bool) -> None:
    if output is None or force or not output.is_file():
        return
    try:
        text = output.read_text("utf-8-sig", errors="replace")
    except OSError as error:
        raise UsageError(f"{output} cannot be read: {error.strerror}") from error
    found = _CHECKSUM.search(text)
    if text.strip() and not (found and found[1] == text_checksum(text.replace(found[1], BLANK_CHECKSUM))):
        raise UsageError(f"{output} has content that Unwind did not write; use --force to replace it")
