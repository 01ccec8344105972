"""Stable ids. They hold no line number, so they survive any edit that does not move or rename the node."""


def endpoint_id(file: str, method: str, path: str, service: str | None = None) -> str:
    """Name an endpoint. Pass `service` only where two services would otherwise share the id."""
    plain = f"endpoint:{file}:{method} {path}"
    return f"{plain}@{service}" if service else plain


def function_id(file: str, qualified_name: str, *, is_method: bool) -> str:
    """Name a function, or a method by `Class.method`."""
    return f"{'method' if is_method else 'function'}:{file}:{qualified_name}"


def class_id(file: str, qualified_name: str) -> str:
    return f"class:{file}:{qualified_name}"


def module_id(file: str) -> str:
    return f"module:{file}"


def entity_id(file: str, name: str, table: str | None) -> str:
    """Name an entity by its table or, if no ORM stores it, by its own name."""
    return f"table:{file}:{table}" if table else f"entity:{file}:{name}"


def operation_id(file: str, name: str) -> str:
    """Name a piece of behaviour, such as the one that a hole stands for."""
    return f"operation:{file}:{name}"


def file_of(identity: str) -> str | None:
    """Return the file in an id. A hand-written one may have none."""
    return identity.split(":")[1] or None if identity.count(":") > 1 else None
