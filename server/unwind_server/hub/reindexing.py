"""Throw the index away, and make it again from git."""

import re
from collections.abc import Iterator

from unwind_model.hub import NAME_PATTERN
from unwind_server.hub.errors import HubError
from unwind_server.hub.history import index_commits
from unwind_server.hub.storage.folder import Hub
from unwind_server.hub.views.derived import Derived
from unwind_server.hub.views.indexing import TABLES, indexed

INDEX_TABLES = ("commits", "files", "indexed", *TABLES)


def reindex(hub: Hub) -> Iterator[str]:
    """Yield a line for each project. A repository that the database lacks becomes a project."""
    stored = [(one,) for one in hub.stored_projects() if re.fullmatch(NAME_PATTERN, one)]
    with hub.database.writing() as database:
        for table in INDEX_TABLES:
            database.execute(f"DELETE FROM {table}")
        # Git does not say who its members were or whether it allowed quotes, so it starts closed.
        database.executemany("INSERT OR IGNORE INTO projects VALUES (?, 0)", stored)
    for (project,) in hub.database.rows("SELECT name FROM projects ORDER BY name"):
        try:
            index_commits(hub, project)
            derived = Derived(hub.repository(project).head())
            for table in TABLES:
                with indexed(hub, project, derived, table):
                    pass
        except HubError as error:
            yield f"{project} is not indexed: {error}"
        else:
            ((count,),) = hub.database.rows("SELECT count(*) FROM commits WHERE project = ?", project)
            yield f"indexed {project}: {count} commit{'' if count == 1 else 's'}"
