"""A project's commits, from an index that catches up with git whenever it is read."""

from datetime import UTC, datetime

from unwind_model.hub import Commit, History
from unwind_server.hub.accounts.access import Caller, enter
from unwind_server.hub.storage.folder import Hub

_TOUCHING = """
FROM commits WHERE project = :project AND (:path = '' OR number IN (
    SELECT number FROM files WHERE project = :project
    AND (path = :path OR (path > :path || '/' AND path < :path || '0'))
))
AND (:until = '' OR number <= (SELECT number FROM commits WHERE project = :project AND revision = :until))
"""


def history_of(
    hub: Hub,
    caller: Caller,
    project: str,
    *,
    path: str = "",
    until: str = "",
    offset: int = 0,
    limit: int = 50,
) -> History:
    """`path` keeps to the commits that changed one file, or anything in one folder. `until` is a revision."""
    enter(hub, caller, project, "read")
    index_commits(hub, project)
    values = {"project": project, "path": path.rstrip("/"), "until": until, "offset": offset, "limit": limit}
    with hub.database.reading() as database:
        (total,) = database.execute(f"SELECT count(*) {_TOUCHING}", values).fetchone()
        rows = database.execute(
            f"SELECT * {_TOUCHING} ORDER BY number DESC LIMIT :limit OFFSET :offset", values
        )
        changes = "SELECT path, blob FROM files WHERE project = ? AND number = ? ORDER BY path"
        commits = [
            Commit(
                revision=row["revision"],
                user=row["user"],
                author=row["author"],
                date=datetime.fromtimestamp(row["time"], UTC),
                message=row["message"],
                changes=dict(database.execute(changes, (project, row["number"])).fetchall()),
            )
            for row in rows.fetchall()
        ]
    return History(total=total, commits=commits)


def has_revision(hub: Hub, project: str, revision: str) -> bool:
    """A commit that a crash left behind is in the repository, but is no revision."""
    index_commits(hub, project)
    return bool(
        hub.database.row("SELECT 1 FROM commits WHERE project = ? AND revision = ?", project, revision)
    )


def index_commits(hub: Hub, project: str) -> None:
    """A push writes only to git, so there is no moment at which a crash could leave the two at odds."""
    repository = hub.repository(project)
    latest = "SELECT number, revision FROM commits WHERE project = ? ORDER BY number DESC LIMIT 1"
    last = hub.database.row(latest, project)
    if repository.revision() == (last["revision"] if last else None):
        return
    with hub.database.writing() as database:
        count, known = database.execute(latest, (project,)).fetchone() or (0, None)
        commits, continues = repository.commits_since(known)
        if not continues:
            # The repository was restored from a backup that is older than the database.
            count = 0
            for table in ("commits", "files"):
                database.execute(f"DELETE FROM {table} WHERE project = ?", (project,))
        for number, one in enumerate(commits, count + 1):
            database.execute(
                "INSERT INTO commits VALUES (?, ?, ?, ?, ?, ?, ?)",
                (project, number, one.revision, one.user, one.author, int(one.date.timestamp()), one.message),
            )
            database.executemany(
                "INSERT INTO files VALUES (?, ?, ?, ?)",
                [(project, number, *pair) for pair in one.changes.items()],
            )
