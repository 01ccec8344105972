"""A project in Markdown and Mermaid, from its facts alone. Each page is one module."""

from collections.abc import Callable

from unwind_analysis.catalog import Catalog
from unwind_analysis.report import architecture, calls, data_flow, dependencies, unknowns
from unwind_analysis.report.material import Material

# By file name: the title, and what gives the page's blocks.
PAGES = {
    "architecture.md": ("Architecture", architecture.blocks),
    "call-graph.md": ("Call graph", calls.blocks),
    "dependencies.md": ("Dependencies", dependencies.blocks),
    "data-flow.md": ("Data flow", data_flow.blocks),
    "gaps.md": ("Gaps", unknowns.blocks),
}


def report_pages(
    catalog: Catalog, way_back: str, tell: Callable[[str], None] = lambda _: None
) -> dict[str, str]:
    """`way_back` is the path from the report's folder to the project's."""
    material, pages = Material(catalog, way_back), {}
    for name, (title, blocks) in PAGES.items():
        tell(f"Working out {name}")
        menu = (f"**{one}**" if file == name else f"[{one}]({file})" for file, (one, _) in PAGES.items())
        pages[name] = "\n\n".join(filter(None, (f"# {title}", " · ".join(menu), *blocks(material)))) + "\n"
    return pages
