"""The helpers that a kit's templates get, and the printing of programs."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from unwind_play.design.nodes import Design, Gap
from unwind_play.kits.kit import Kit
from unwind_play.programs import Code, Program
from unwind_play.stacks.hono import columns, literals, migrations, routes, schemas
from unwind_play.stacks.hono.formatting.printing import WIDTH
from unwind_play.stacks.hono.formatting.source import module_text, specifier
from unwind_play.stacks.hono.settings import settings_of
from unwind_play.stacks.hono.statements import code_of, guarded

_KEYWORDS = """
arguments await break case catch class const continue debugger default delete do else enum eval export extends
false finally for function if implements import in instanceof interface let new null package private protected
public return static super switch this throw true try typeof undefined var void while with yield
"""
# What the recipes and the printed programs import or declare, and what every object inherits.
_TAKEN = """
convert createMiddleware currentCaller identify inTransaction isDeepStrictEqual pg sqlite
constructor hasOwnProperty toString valueOf
"""


class HonoStack:
    reserved = frozenset((_KEYWORDS + _TAKEN).split())

    def helpers(self, kit: Kit, design: Design) -> Mapping[str, Callable[..., Any]]:
        settings = settings_of(kit)
        return {
            "typescript": lambda path, caller: module_text(path, caller()),
            "file_of": settings.file_of,
            "specifier": specifier,
            "literal": literals.literal,
            "key": literals.key,
            "schema_name": schemas.schema_name,
            "property_schema": partial(schemas.property_schema, settings),
            "property_type": schemas.property_type,
            "models_in": schemas.models_in,
            "builders": partial(columns.builders_in, settings, design),
            "column_of": partial(columns.column_of, settings, design),
            "constraints_of": columns.constraints_of,
            "migration": partial(migrations.migration_of, settings, design),
            "snapshot": partial(migrations.snapshot_of, settings, design),
            "declaration_of": partial(routes.declaration_of, settings, design),
            "models_of": partial(routes.models_of, design),
            "sample_path": routes.sample_path,
        }

    def line_length(self, kit: Kit) -> int:
        return WIDTH

    def code_for(self, program: Program, gap: Gap, kit: Kit, design: Design) -> Code:
        return code_of(settings_of(kit), design, program, gap)

    def guarded(self, program: Program, gap: Gap, hole: str, kit: Kit, design: Design) -> str:
        return guarded(settings_of(kit), design, program, gap, hole)
