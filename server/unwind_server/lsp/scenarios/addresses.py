"""Where a project's service listens, and whether its data may be changed. Only the user says so."""

import os
from pathlib import Path

from unwind_play.parity.http_driver import base_url_of
from unwind_play.parity.running import Access
from unwind_play.scenarios.files import ScenarioError
from unwind_server.lsp.server import UnwindServer

ASK_ADDRESS = "unwind/askAddress"


class Addresses:
    """An answer holds for one service of one project, until it is forgotten or the server ends."""

    def __init__(self, server: UnwindServer) -> None:
        self._server = server
        self._answers: dict[tuple[Path, str | None], Access] = {}

    async def of(self, project: Path, service: str | None) -> Access | None:
        """Return None if the user declines. It raises ScenarioError."""
        access = self._configured(project, service) or self._answers.get((project, service))
        if access is None and (access := await self._ask(project, service)):
            self._answers[project, service] = access
        return access

    def forget(self, project: Path, service: str | None) -> None:
        self._answers.pop((project, service), None)

    def forget_all(self) -> None:
        self._answers.clear()

    def _configured(self, project: Path, service: str | None) -> Access | None:
        for one in self._server.settings.scenario_services:
            folder = os.path.normcase(os.path.realpath(os.path.expanduser(one.project)))
            if folder == os.path.normcase(project) and service in (None, one.service):
                is_file = one.database and "://" not in one.database
                database = str(project / os.path.expanduser(one.database)) if is_file else one.database
                return _checked(Access(one.base_url, one.sandbox, database or None, one.timeout_seconds))
        return None

    async def _ask(self, project: Path, service: str | None) -> Access | None:
        """LSP cannot ask for text, so only Unwind's own clients are asked."""
        experimental = self._server.client_capabilities.experimental
        if not (isinstance(experimental, dict) and experimental.get("unwindAskAddress")):
            entry = f"{project}" + f" and its service {service}" * bool(service)
            raise ScenarioError(f"the setting scenarioServices has no address for {entry}")
        name = project.name + f" ({service})" * bool(service)
        answer = await self._server.protocol.send_request_async(ASK_ADDRESS, {"name": name})
        return _checked(Access(str(answer.baseUrl), answer.sandbox is True)) if answer else None


def _checked(access: Access) -> Access:
    try:
        return access._replace(base_url=str(base_url_of(access.base_url)).rstrip("/"))
    except ValueError as error:
        raise ScenarioError(f"the address {error}") from error
