"""The readiness grades, as `unwind scan` prints them."""

from unwind_analysis.readiness import grade_services
from unwind_server.cli.contracts import work_out_contracts
from unwind_server.cli.scanning import Scanned, progress
from unwind_server.cli.session import open_scanned
from unwind_server.cli.styled import Line

_GRADE_STYLES = {"A": "bold green", "B": "bold green", "C": "bold yellow", "D": "bold red", "F": "bold red"}


def grade_lines(scanned: Scanned, *, is_sampled: bool) -> list[Line]:
    catalog = open_scanned(scanned)[1].catalog
    if not is_sampled:
        work_out_contracts(catalog)
    with progress() as report:
        report("Grading")
        grades = grade_services(catalog, is_sampled=is_sampled)
    lines: list[Line] = [[("Readiness for agents", "bold")]]
    for service, one in sorted(grades.items()):
        about = f" ({one.score} of 100)"
        if one.graded < one.endpoints:
            about += f", from a sample of {one.graded} of {one.endpoints} endpoints; --grade all reads all"
        lines.append([(f"  {service}  ", ""), (one.grade, _GRADE_STYLES[one.grade]), (about, "")])
        lines.append([(f"    {', '.join(f'{part.name} {part.score}' for part in one.parts)}", "dim")])
        lines += [[(f"    Next: {one.next_step}", "")]] if one.next_step else []
    return [*lines, []] if grades else []
