"""Python with FastAPI, Pydantic and SQLAlchemy: helpers for templates, and the printer of programs."""

import textwrap
from collections.abc import Callable, Mapping
from typing import Any

from unwind_play.design.nodes import Design, Gap, Operation, Route
from unwind_play.kits.kit import Kit
from unwind_play.programs import Code, Program
from unwind_play.stacks.fastapi.annotations import Annotations
from unwind_play.stacks.fastapi.columns import Columns
from unwind_play.stacks.fastapi.layout import INDENT
from unwind_play.stacks.fastapi.routes import Routes
from unwind_play.stacks.fastapi.source import KEYWORDS, Source, attribute, literal, repository
from unwind_play.stacks.fastapi.statements import Statements


class FastApi:
    reserved = KEYWORDS

    def helpers(self, kit: Kit, design: Design) -> Mapping[str, Callable[..., Any]]:
        source, columns = Source(kit, design), Columns(kit.type_map, design)
        annotations = Annotations(source, design)
        routes = Routes(source, annotations)

        def python(*imports: str, caller: Callable[[], str]) -> str:
            return source.file(caller(), imports)

        return {
            "python": python,
            "literal": literal,
            "attribute": attribute,
            "variable": source.variable,
            "class_name": source.class_name,
            "guard_name": source.guard_name,
            "repository": repository,
            "type_of": annotations.type_of,
            "field": annotations.field,
            "column": columns.mapped,
            "column_type": columns.python_type,
            "uniques": columns.uniques,
            "created": columns.created,
            "late_keys": columns.late_keys,
            "decorator": routes.decorator,
            "signature": routes.signature,
            "sample_request": routes.sample_request,
        }

    def line_length(self, kit: Kit) -> int:
        return Source(kit).width

    def code_for(self, program: Program, gap: Gap, kit: Kit, design: Design) -> Code:
        source, depth = Source(kit, design), 1 + (program.basis == "contract" and program.is_atomic)
        owners: list[Route | Operation] = [*design.routes, *design.operations]
        owner = next(one for one in owners if one.gap.id == gap.id)
        lines = Statements(source, kit.type_map, owner).lines(program) or ["return None"]
        return Code(tuple(source.lines(lines, depth)), tuple(source.imports_for("\n".join(lines))))

    def guarded(self, program: Program, gap: Gap, hole: str, kit: Kit, design: Design) -> str:
        route = next(one for one in design.routes if one.gap.id == gap.id)
        printer = Statements(Source(kit, design), kit.type_map, route)
        body = "\n".join([*printer.parts(program)[0], hole])
        return (
            f"{printer.transaction(program)}\n{textwrap.indent(body, INDENT)}" if program.is_atomic else body
        )


STACK = FastApi()
