"""`unwind openapi`."""

import re
from itertools import count
from pathlib import Path
from typing import Any

from unwind_analysis.compile import compile_interface
from unwind_model.spec import CHECKSUM_KEY
from unwind_server.cli.contracts import work_out_contracts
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
    refuse_to_overwrite(output, force=force)
    session = analyse(folder)
    service_names(session, folder, service)
    export_from(session, service, document_format, output)


def export_from(
    session: Session, service: str | None, document_format: str | None, output: Path | None
) -> None:
    names = [one.name for one in session.analysis.routing.services]
    if service is None and len(names) > 1:
        note(f"{len(names)} services are merged into one document; choose with --service: {', '.join(names)}")
    work_out_contracts(session.catalog)
    data = openapi_data(compile_interface(*session), service, session.analysis.root.name)
    emit(data, output, is_json=wants_json(document_format, output))


def wants_json(document_format: str | None, output: Path | None) -> bool:
    return document_format == "json" if document_format else output is not None and output.suffix == ".json"


def export_each_service(folder: Path, service: str | None, suffix: str, target: Path, *, force: bool) -> None:
    session = analyse(folder)
    wanted = service_files(session, folder, service, suffix, target)
    for path in wanted.values():
        refuse_to_overwrite(path, force=force)
    work_out_contracts(session.catalog)
    spec = compile_interface(*session)
    for name, path in wanted.items():
        emit(openapi_data(spec, name, session.analysis.root.name), path, is_json=suffix == "json")
        note(f"wrote {path}")


def service_files(
    session: Session, folder: Path, service: str | None, suffix: str, target: Path
) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for name in service_names(session, folder, service):
        # A service is named by the project's manifest, which must not choose where a file goes.
        stem = re.sub(r"[^\w-]+", "-", name).strip("-").lower()[:_LONGEST_STEM] or "service"
        choices = (target / f"{stem}{f'-{n}' if n > 1 else ''}.openapi.{suffix}" for n in count(1))
        files[name] = next(path for path in choices if path not in files.values())
    if not files:
        note(f"there are no services in {folder}")
    return {name: path for name, path in files.items() if service in (None, name)}


def service_names(session: Session, folder: Path, wanted: str | None) -> list[str]:
    names = [one.name for one in session.analysis.routing.services]
    if wanted is not None and wanted not in names:
        raise UsageError(f"there is no service {wanted!r} in {folder}; it has {', '.join(names) or 'none'}")
    return names


def emit(data: dict[str, Any], output: Path | None, *, is_json: bool) -> None:
    if output is not None:
        data = {**data, CHECKSUM_KEY: f"sha256-{BLANK_CHECKSUM}"}
    text = to_text(data, is_json=is_json)
    if output is None:
        print_text(text)
    else:
        write_file(output, resealed(text))


def is_intact(text: str) -> bool:
    return _CHECKSUM.search(text) is not None and resealed(text) == text


def resealed(text: str) -> str:
    """Give a text that has a checksum the right one."""
    *_, found = _CHECKSUM.finditer(text)
    before, after = text[: found.start(1)], text[found.end(1) :]
    return before + text_checksum((before + BLANK_CHECKSUM + after).replace("\r\n", "\n")) + after


def refuse_to_overwrite(output: Path | None, *, force: bool) -> None:
    if output is None or force or not output.is_file():
        return
    try:
        text = output.read_text("utf-8-sig", errors="replace")
    except OSError as error:
        raise UsageError(f"{output} cannot be read: {error.strerror}") from error
    if text.strip() and not is_intact(text):
        raise UsageError(f"{output} has content that Unwind did not write; use --force to replace it")
