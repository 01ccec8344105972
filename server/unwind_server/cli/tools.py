"""`unwind tools`."""

from collections import Counter
from pathlib import Path

from unwind_analysis.agent_tools import export_tools
from unwind_model.wording import counted
from unwind_server.cli.contracts import work_out_contracts
from unwind_server.cli.export import service_names
from unwind_server.cli.output import note
from unwind_server.cli.sealing import emit, refuse_to_overwrite
from unwind_server.cli.session import analyse


def print_tools(folder: Path, service: str | None, output: Path | None, *, force: bool) -> None:
    refuse_to_overwrite(output, force=force)
    session = analyse(folder)
    service_names(session, folder, service)
    work_out_contracts(session.catalog)
    exported = export_tools(session.catalog, service)
    emit(exported, output, is_json=True)
    withheld = exported["withheld"]
    codes = Counter(code for one in withheld for code in dict.fromkeys(r["code"] for r in one["reasons"]))
    causes = ", ".join(f"{number} {code}" for code, number in codes.most_common())
    rest = f"; {counted(len(withheld), 'endpoint')} withheld ({causes})" * bool(withheld)
    note(f"{counted(len(exported['tools']), 'tool')}{rest}")
