"""Ruby's syntax, as far as it matters outside lowering."""

import re

from tree_sitter import Node

from unwind_analysis import ir
from unwind_analysis.syntax import Grammar, Lowering, children


class RubyGrammar(Grammar):
    suffixes = (".rb", ".ru", ".gemspec", ".jbuilder")
    line_comment = "#"
    block_types = frozenset({"program", "body_statement", "block_body", "then", "else", "do", "begin"})
    function_types = frozenset({"method", "singleton_method"})
    # An anonymous block that is passed on at the end of a line.
    gaps = (re.compile(rb"(,\s*&)[ \t]*\r?$", re.MULTILINE),)

    def parser_name(self, path: str) -> str:
        return "ruby"

    def lowering(self, path: str, key: ir.BodyKey, source: bytes) -> Lowering:
        from unwind_analysis.languages.ruby.lower_statements import RubyLowering

        return RubyLowering(path, key, source)

    def imports_package(self, source: bytes, package: str) -> bool:
        """Bundler requires gems for the whole program, so a file may only start a line with the gem's
        constant, or inherit from it. A use within a method is left out, so that editing one changes nothing.
        """
        name, constant = package.encode(), package.title().replace("_", "").encode()
        if name not in source and constant not in source:
            return False
        use = rb"""(?:^|< ?)(?:::)?%b(?:\.|::)\w|^require ["']%b["'/]""" % (constant, name)
        return re.search(use, source, re.MULTILINE) is not None

    def call_parts(self, call: Node) -> tuple[Node, Node | None, list[Node]]:
        given = children(call.child_by_field_name("arguments"))
        name = call.child_by_field_name("method") or call
        return name, call.child_by_field_name("receiver"), list(map(_essence, given))

    def function_name(self, function: Node) -> Node | None:
        return function.child_by_field_name("name")


def _essence(argument: Node) -> Node:
    """Of `"/a" => "b#c"` it is the key that stands out, and of `to: "b#c"` the value."""
    key = argument.child_by_field_name("key") if argument.type == "pair" else None
    if key is None:
        return argument
    return key if key.type == "string" else argument.child_by_field_name("value") or key
