"""`unwind openapi --merge`: bring a document up to date with the code, and keep what people wrote in it."""

import os
from functools import cache
from pathlib import Path

from unwind_analysis.compile import compile_interface
from unwind_analysis.drift.documents import Document, read_named_document
from unwind_analysis.drift.tree import data_of, parse_tree
from unwind_analysis.merging import Merged, merge
from unwind_analysis.text import Text
from unwind_model.wording import counted
from unwind_server.cli.checking.places import Places
from unwind_server.cli.checking.rewriting import rewrite, whole_text
from unwind_server.cli.errors import UsageError
from unwind_server.cli.export import export_from, service_files, service_names, wants_json
from unwind_server.cli.output import note, print_verbatim, write_file
from unwind_server.cli.sealing import is_intact, resealed
from unwind_server.cli.session import Session, analyse
from unwind_server.documents import to_text


def merge_openapi(
    folder: Path, service: str | None, document_format: str | None, output: Path | None, *, force: bool
) -> None:
    session = analyse(folder)
    service_names(session, folder, service)
    _merge(session, service, document_format, output, force=force)


def merge_each_service(folder: Path, service: str | None, suffix: str, target: Path, *, force: bool) -> None:
    session = analyse(folder)
    for name, path in service_files(session, folder, service, suffix, target).items():
        _merge(session, name, suffix, path, force=force)


def _merge(
    session: Session, service: str | None, document_format: str | None, output: Path | None, *, force: bool
) -> None:
    is_in_place = output is not None and _has_content(output)
    file = output if is_in_place else _own_document(session, service)
    if file is None:
        note("there is no document to merge with, so this is a plain export")
        export_from(session, service, document_format, output)
        return
    try:
        document, texts = read_named_document(file, session.analysis.root)
    except ValueError as error:
        raise UsageError(f"{file} {error}") from error
    is_json = bool(document.tree and document.tree.root.is_flow)
    is_converted = bool(document_format or (output and not is_in_place)) and is_json != wants_json(
        document_format, output
    )
    if is_converted and is_in_place:
        raise UsageError(f"{file} is not {document_format}, and --merge keeps its format")
    document.service = service
    merged = merge(session.catalog, document, texts, cache(lambda: compile_interface(*session)))
    if merged is None:
        raise UsageError(f"{file} cannot be merged: no service was found, or its paths are not followed")
    if merged.is_stranger and not force:
        raise UsageError(
            f"the code serves no endpoint of {file}; check DIR and the document's servers, or use --force"
        )
    before, after = (whole_text(one) for one in (texts[document.path], (texts | merged.texts)[document.path]))
    after = resealed(after) if is_intact(before) else after
    if is_in_place:
        changed = {
            path: Text.of(after) if path == document.path else text for path, text in merged.texts.items()
        }
        is_inside = Path(os.path.realpath(file)).is_relative_to(session.analysis.root)
        rewrite(
            Places(session.analysis.root if is_inside else Path(os.path.realpath(file)).parent),
            texts,
            changed,
        )
    elif merged.texts.keys() - {document.path} or (output and len(texts) > 1):
        raise UsageError(f"{file} has parts in other files, so it is merged only in place; add -o {file}")
    else:
        after = _converted(document, after, to_json=not is_json) if is_converted else after
        write_file(output, after) if output else print_verbatim(after)
    _report(session, merged, file if is_in_place else None)


def _has_content(file: Path) -> bool:
    try:
        return file.is_file() and bool(file.read_bytes().strip())
    except OSError as error:
        raise UsageError(f"{file} cannot be read: {error.strerror}") from error


def _own_document(session: Session, service: str | None) -> Path | None:
    """A broken document is a candidate too, so that its fault is reported and not passed over."""
    drift = session.analysis.drift
    paths = [one.document.path for one in drift.pairings if service in (None, one.service.name)]
    paths = paths or [one.path for one in drift.documents if one.fault]
    # Of one document in two formats, people write in the YAML.
    stems = {path.rpartition(".")[0] for path in paths if not path.endswith(".json")}
    paths = [path for path in paths if path.removesuffix(".json") not in stems]
    if len(paths) > 1:
        raise UsageError(f"choose the document to merge with -o FILE or --service NAME: {', '.join(paths)}")
    return Path(os.path.relpath(session.analysis.root / paths[0])) if paths else None


def _converted(document: Document, text: str, *, to_json: bool) -> str:
    return to_text(data_of(parse_tree(document.path, Text.of(text)).root), is_json=to_json)


def _report(session: Session, merged: Merged, written: Path | None) -> None:
    for verb, titles in (("moved", merged.moved), ("added", merged.added), ("removed", merged.removed)):
        for title in titles:
            note(f"{verb} {title}")
    for path in session.analysis.gaps:
        note(f"no endpoint was removed, since {path} may be hiding routes")
    if written:
        note(f"updated {written}" if merged.texts else f"{written} is up to date")
    if merged.left:
        note(f"left {counted(len(merged.left), 'difference')} for you to decide; see `unwind check`")
