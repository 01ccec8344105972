"""The readiness grades, as `unwind scan` prints them."""

from rich.console import Console
from rich.text import Text

from unwind_analysis.catalog import Catalog
from unwind_analysis.readiness import grade_services
from unwind_server.cli.output import printable
from unwind_server.cli.session import progress

_GRADE_STYLES = {"A": "bold green", "B": "bold green", "C": "bold yellow", "D": "bold red", "F": "bold red"}


def print_grades(console: Console, catalog: Catalog, *, is_sampled: bool) -> None:
    with progress() as report:
        report("Grading")
        grades = grade_services(catalog, is_sampled=is_sampled)
    lines = [Text("Readiness for agents", "bold")]
    for service, one in sorted(grades.items()):
        about = f" ({one.score} of 100)"
        if one.graded < one.endpoints:
            about += f", from a sample of {one.graded} of {one.endpoints} endpoints; --grade all reads all"
        lines.append(Text.assemble(f"  {printable(service)}  ", (one.grade, _GRADE_STYLES[one.grade]), about))
        lines.append(Text(f"    {', '.join(f'{part.name} {part.score}' for part in one.parts)}", "dim"))
        lines += [Text(printable(f"    Next: {one.next_step}"))] if one.next_step else []
    if grades:
        console.print(Text("\n").join([*lines, Text()]))
