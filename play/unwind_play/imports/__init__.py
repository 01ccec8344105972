"""Read, add and remove a file's imports. Statements that are not concerned keep their text and place."""

from collections.abc import Collection, Iterable

from unwind_analysis.languages import language_of
from unwind_analysis.syntax import children
from unwind_analysis.text import Edit, Span, Text, apply_edits, difference_of
from unwind_play.imports.dialect import Binding, Dialect, Statement
from unwind_play.imports.javascript import JavaScriptImports
from unwind_play.imports.plain import GoImports, JavaImports, RubyImports
from unwind_play.imports.python import PythonImports

_DIALECTS: dict[str, type[Dialect]] = {
    "javascript": JavaScriptImports,
    "python": PythonImports,
    "go": GoImports,
    "java": JavaImports,
    "ruby": RubyImports,
}


def add_imports(path: str, text: Text, statements: Iterable[str], width: int | None = None) -> list[Edit]:
    """Merge the statements into the file's, in order. It raises ValueError for one that is no import."""
    added = with_bindings(path, text, bindings_in(path, statements), width)
    return [] if added.data == text.data else [difference_of(path, text, added)]


def dialect_of(path: str, text: Text, width: int | None = None) -> Dialect:
    """It raises ValueError for a file in no known language."""
    language = language_of(path)
    if language is None:
        raise ValueError(f"{path} is in no language whose imports Unwind knows")
    return _DIALECTS[language.name](path, text, language.grammar.parse(path, text).root_node, width)


def bindings_of(path: str, text: Text) -> list[Binding]:
    return [binding for one in dialect_of(path, text).statements() for binding in one.bindings]


def bindings_in(path: str, statements: Iterable[str]) -> list[Binding]:
    """It raises ValueError for a statement that is no import."""
    found: list[Binding] = []
    for statement in dict.fromkeys(statements):
        dialect = dialect_of(path, Text.of(f"{statement.strip()}\n"))
        own = list(dialect.statements())
        if dialect.root.has_error or not own or not all(map(dialect.is_import, children(dialect.root))):
            raise ValueError(f"`{statement.strip()}` is not an import")
        found += (binding for one in own for binding in one.bindings)
    return found


def with_bindings(path: str, text: Text, bindings: Iterable[Binding], width: int | None = None) -> Text:
    wanted = set(bindings)
    if not wanted:
        return text
    dialect = dialect_of(path, text, width)
    present = {binding for one in dialect.statements() for binding in one.bindings}
    # What is imported as a value serves as a type too.
    values = {one for one in wanted | present if not one.is_type}
    as_types = {one._replace(is_type=True) for one in values}
    if present & as_types:
        text = without_bindings(path, text, present & as_types, width)
    groups: list[list[Binding]] = []
    for binding in sorted(wanted - present - as_types, key=lambda one: (dialect.rank(one), one)):
        if group := next((one for one in groups if dialect.joins(binding, one)), None):
            group.append(binding)
        else:
            groups.append([binding])
    for group in groups:
        text = apply_edits(text, [_adding(dialect_of(path, text, width), group)])
    return text


def without_bindings(path: str, text: Text, bindings: Collection[Binding], width: int | None = None) -> Text:
    if not bindings:
        return text
    dialect, edits = dialect_of(path, text, width), []
    for statement in dialect.statements():
        kept = [one for one in statement.bindings if one not in bindings]
        start, end = statement.node.byte_range
        last = text.line_of(end - 1)
        if not kept:
            edits.append(
                Edit(Span(path, start, text.line_start(last + 1) if _ends_line(text, end) else end), "")
            )
        elif len(kept) < len(statement.bindings):
            edits.append(_respelled(dialect, statement, kept))
    return apply_edits(text, edits)


def _adding(dialect: Dialect, group: list[Binding]) -> Edit:
    path, text = dialect.path, dialect.text
    statements = list(dialect.statements(only_leading=True))
    joined = [
        one
        for one in statements
        if all(dialect.joins(binding, one.bindings) for binding in group) and not _has_comment(dialect, one)
    ]
    if joined:
        alike = min(joined, key=lambda one: one.bindings[0].is_type != group[0].is_type)
        return _respelled(dialect, alike, [*alike.bindings, *group])
    neighbours = [one for one in statements if _has_own_lines(dialect, one)]
    if not neighbours:
        line = dialect.first_line()
        lines = [*[""] * bool(line), *dialect.spell(group).split("\n"), *[""] * bool(text.line(line).strip())]
        return text.insert_lines(path, line, lines)
    rank = dialect.rank(group[0])
    peers = [one for one in neighbours if dialect.rank(one.bindings[0])[0] == rank[0]]
    earlier = [one for one in peers or neighbours if dialect.rank(one.bindings[0]) <= rank]
    node = (earlier[-1] if earlier else (peers or neighbours)[0]).node
    indent, gap = text.indent_at(node.start_byte), [""] * (dialect.parts_sections and not peers)
    lines = [indent + one for one in dialect.spell_beside(group, node).split("\n")]
    if not earlier:
        return text.insert_lines(path, text.line_of(node.start_byte), [*lines, *gap])
    return text.insert_lines(path, text.line_of(node.end_byte - 1) + 1, [*gap, *lines])


def _respelled(dialect: Dialect, statement: Statement, bindings: list[Binding]) -> Edit:
    spelled = dialect.spell(bindings).replace("\n", dialect.text.newline)
    return Edit(Span(dialect.path, *statement.node.byte_range), spelled)


def _has_comment(dialect: Dialect, statement: Statement) -> bool:
    written = dialect.source(statement.node).replace(statement.bindings[0].module, "")
    return any(opener in written for opener in ("#", "//", "/*"))


def _has_own_lines(dialect: Dialect, statement: Statement) -> bool:
    text, (start, end) = dialect.text, statement.node.byte_range
    before = text.slice(text.line_start(text.line_of(start)), start)
    after = text.slice(end, text.line_end(text.line_of(end - 1))).strip(" \t;")
    return not before.strip() and (not after or after.startswith(("#", "//")))


def _ends_line(text: Text, offset: int) -> bool:
    return not text.slice(offset, text.line_end(text.line_of(offset - 1))).strip()
