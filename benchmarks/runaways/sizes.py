"""How far past the limits the projects go."""

from unwind_analysis.limits import MAX_SOURCE_BYTES

DEEP = 20_000
DOUBLINGS = 36
CYCLE = 300


def levels(line: str, count: int = DOUBLINGS) -> str:
    """Repeat a line, with `@` for its number and `~` for the number before."""
    return "".join(
        line.replace("@@", "\0").replace("@", str(n)).replace("~", str(n - 1)) + "\n"
        for n in range(1, count + 1)
    ).replace("\0", "@")


def nested(opener: str, core: str, closer: str) -> str:
    return opener * DEEP + core + closer * DEEP


def too_large(line: str) -> str:
    return f"{line}\n" * (MAX_SOURCE_BYTES // len(line))
