"""Each project has one sound route, `GET /ok`, beside its trouble."""

from collections.abc import Callable, Iterator

from benchmarks.runaways import documents, go, java, javascript, python, ruby

Files = dict[str, str]


def projects() -> Iterator[tuple[str, Files]]:
    sources: dict[str, Callable[[], dict[str, Files]]] = {
        "javascript": javascript.projects,
        "python": python.projects,
        "go": go.projects,
        "java": java.projects,
        "ruby": ruby.projects,
        "documents": documents.projects,
    }
    for group, make in sources.items():
        for name, files in make().items():
            yield f"{group}: {name}", files
