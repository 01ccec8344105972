"""The applications that are measured, and where to type in each."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from unwind_analysis.scanner import workspace_at
from unwind_analysis.workspace.listing import is_test

COPIES = 10
_SCORER = Path(__file__).resolve().parents[1] / "corpus" / "score.py"
_SUFFIXES = {"javascript": ".js", "python": ".py", "ruby": ".rb"}


class Spot(NamedTuple):
    """Text is typed into `file`, right after the first `anchor`."""

    file: str
    anchor: str


class App(NamedTuple):
    name: str
    language: str
    handler: Spot
    schema: Spot
    wiring: Spot


APPS = (
    App(
        "directus-api",
        "javascript",
        Spot("controllers/users.js", "const service"),
        Spot("controllers/users.js", "    invite_url"),
        Spot("app.js", "app.use('/users"),
    ),
    App(
        "airflow",
        "python",
        Spot("api_fastapi/core_api/routes/public/pools.py", "affected_count"),
        Spot("api_fastapi/core_api/datamodels/pools.py", 'Field(alias="name'),
        Spot("api_fastapi/core_api/routes/public/pools.py", 'prefix="/pools'),
    ),
    App(
        "prefect",
        "python",
        Spot("server/api/flows.py", "async with db.session_context"),
        Spot("server/schemas/actions.py", 'description="The name of the flow'),
        Spot("server/api/flows.py", 'prefix="/flows'),
    ),
    App(
        "netbox",
        "python",
        Spot("dcim/api/views.py", "obj = get_object_or_404(queryset"),
        Spot("dcim/api/serializers_/sites.py", "    time_zone"),
        Spot("dcim/api/urls.py", "router.register('sites"),
    ),
    App(
        "redmine",
        "ruby",
        Spot("app/controllers/news_controller.rb", "@offset"),
        Spot("app/models/news.rb", "safe_attributes 'title"),
        Spot("config/routes.rb", "'my/page"),
    ),
)


def root_of(app: App) -> Path:
    command = [sys.executable, str(_SCORER), app.name, "--where"]
    return Path(subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip())


def source_files(app: App, root: Path) -> list[Path]:
    workspace = workspace_at(root)
    own = (path for path in workspace.paths if path.endswith(_SUFFIXES[app.language]))
    return [root / path for path in own if not is_test(path) and workspace.text(path)]


def multiplied(app: App, root: Path, monorepo: Path) -> App:
    """Fill a monorepo with copies of a Python application. The spots are in the first."""
    paths = workspace_at(root).paths
    for number in range(COPIES):
        service = monorepo / "services" / f"copy{number}"
        for path in paths:
            (service / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(root / path, service / path)
        (service / "pyproject.toml").write_text(f'[project]\nname = "copy{number}"\n')
    spots = (app.handler, app.schema, app.wiring)
    moved = (spot._replace(file=f"services/copy0/{spot.file}") for spot in spots)
    return App(f"{app.name} × {COPIES}", app.language, *moved)
