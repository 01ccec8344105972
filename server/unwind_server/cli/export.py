"""`unwind openapi`."""

import re
from itertools import count
from pathlib import Path

from unwind_analysis.compile import compile_interface
from unwind_server.cli.contracts import work_out_contracts
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import note
from unwind_server.cli.sealing import emit, refuse_to_overwrite
from unwind_server.cli.session import Session, analyse
from unwind_server.documents import openapi_data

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
