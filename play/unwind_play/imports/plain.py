"""Go, Java and Ruby, where one line imports one thing."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from unwind_analysis.syntax import children
from unwind_play.imports.dialect import Binding, Dialect, Statement

_JAVA = re.compile(r"import\s+(static\s+)?([\w$.*]+)\s*;")
_RUBY = re.compile(r"""(require(?:_relative)?)[ (]\s*(["'])([^"'#\\\n]+)\2\s*\)?""")


class GoImports(Dialect):
    parts_sections = True
    preamble = frozenset({"package_clause"})

    def bindings(self, node: Node) -> tuple[Binding, ...]:
        specs = children(node) if node.type == "import_declaration" else [node]
        specs = [inner for one in specs for inner in (children(one) if one.type.endswith("_list") else [one])]
        return tuple(
            Binding("import", self.field(one, "path")[1:-1], alias=self.field(one, "name"))
            for one in specs
            if one.type == "import_spec"
        )

    def statements(self, *, only_leading: bool = False) -> Iterator[Statement]:
        """Each line of a group counts as a statement."""
        for node in self.root.named_children:
            if node.type == "import_declaration" and not node.has_error:
                first = children(node)[0]
                for one in children(first) if first.type == "import_spec_list" else [node]:
                    yield Statement(one, self.bindings(one))

    def spell(self, bindings: Sequence[Binding]) -> str:
        return "import " + f'{bindings[0].alias} "{bindings[0].module}"'.lstrip()

    def spell_beside(self, bindings: Sequence[Binding], neighbour: Node) -> str:
        return self.spell(bindings).removeprefix("import " if neighbour.type == "import_spec" else "")

    def rank(self, binding: Binding) -> tuple[int, str]:
        return "." in binding.module.partition("/")[0], binding.module


class JavaImports(Dialect):
    preamble = frozenset({"package_declaration"})

    def bindings(self, node: Node) -> tuple[Binding, ...]:
        match = _JAVA.fullmatch(self.source(node)) if node.type == "import_declaration" else None
        if match is None:
            return ()
        return (Binding("import static" if match[1] else "import", match[2], match[2].rpartition(".")[2]),)

    def spell(self, bindings: Sequence[Binding]) -> str:
        return f"{bindings[0].form} {bindings[0].module};"

    def rank(self, binding: Binding) -> tuple[int, str]:
        return binding.form == "import", binding.module


class RubyImports(Dialect):
    def bindings(self, node: Node) -> tuple[Binding, ...]:
        match = _RUBY.fullmatch(self.source(node)) if node.type == "call" else None
        return (Binding(match[1], match[3]),) if match else ()

    def spell(self, bindings: Sequence[Binding]) -> str:
        quote = "'" if any("'" in self.source(one.node) for one in self.statements()) else '"'
        return f"{bindings[0].form} {quote}{bindings[0].module}{quote}"

    def rank(self, binding: Binding) -> tuple[int, str]:
        return binding.form != "require", binding.module
