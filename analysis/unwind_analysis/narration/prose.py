"""A flow in Markdown."""

from collections.abc import Callable

from unwind_analysis import markdown
from unwind_analysis.narration.outline import outline_of, summary_of
from unwind_analysis.narration.phrases import spelled
from unwind_model.flows import Flow


def flow_markdown(flow: Flow, *, heading: int = 1, uri_of: Callable[[str], str] | None = None) -> str:
    """With `uri_of`, which is given a file, each place is a link."""
    summary = [f"- {spelled(row, markdown.code)}" for row in summary_of(flow)]
    lines: list[str] = []
    # An item's content starts below its own text, so the indent depends on the width of each number above.
    indents = [0]
    for line in outline_of(flow):
        marker, step = f"{line.ordinal}. ", line.step
        indents[line.level + 1 :] = [indents[line.level] + len(marker)]
        text = spelled(line.phrase, markdown.code)
        if step.file and step.line and not line.is_other_arm:
            place = markdown.code(f"{step.file}:{step.line}")
            text += f" — {markdown.link(place, uri_of(step.file), step.line) if uri_of else place}"
        lines.append(f"{' ' * indents[line.level]}{marker}{text}")
    parts = [[f"{'#' * heading} {markdown.code(flow.title)}"], summary, lines or ["No steps were found."]]
    return "\n\n".join("\n".join(part) for part in parts if part) + "\n"
