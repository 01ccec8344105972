"""Lower Python's expressions, targets and annotations."""

import re
from abc import ABC
from functools import reduce

from tree_sitter import Node

from unwind_analysis import ir
from unwind_analysis.syntax import Lowering, children, first_child

_ESCAPE = re.compile(r"\\(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|\r\n|[\s\S])")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"', "\n": "", "\r\n": ""}
_NEGATED = {"!=": "==", "is not": "==", "not in": "in"}
_SEQUENCE_TARGETS = ("pattern_list", "tuple_pattern", "list_pattern", "tuple", "list")
# Types that hold or wrap the class that matters.
_HOLDERS = re.compile(
    r"(\w+\.)?(type|Type|Optional|Annotated|Final|ClassVar|[lL]ist|[tT]uple|Sequence|Iterable|Iterator)$"
)
_DOTTED_NAME = re.compile(r"[A-Za-z_][\w.]*")


class ExpressionLowering(Lowering, ABC):
    def __init__(self, path: str, key: ir.BodyKey, source: bytes) -> None:
        super().__init__(path, key, source)
        self.outer_names: dict[str, ir.Binding] = {}
        self.has_yield = False

    def on_identifier(self, node: Node) -> ir.Node:
        return ir.Name(self.text(node))

    def on_true(self, node: Node) -> ir.Node:
        return ir.Literal(node.type == "true")

    on_false = on_true

    def on_none(self, node: Node) -> ir.Node:
        return ir.Literal(None)

    def on_integer(self, node: Node) -> ir.Node:
        return self.number(node, is_integer=node.type == "integer")

    on_float = on_integer

    def on_string(self, node: Node) -> ir.Node:
        if node.has_error:
            return ir.Opaque("the code has a syntax error")
        start, *pieces = node.children
        prefix, at = self.text(start).lower(), self.site(node)
        parts: list[ir.Node] = []
        for piece in pieces:
            if piece.type == "interpolation":
                is_plain = piece.named_child_count == 1
                parts.append(self.field(piece, "expression") if is_plain else ir.Opaque("it is formatted"))
            elif piece.type == "string_content":
                parts.append(ir.Literal(_content(self.text(piece), prefix), at))
        if any(piece.type == "interpolation" for piece in pieces):
            return ir.Template(tuple(parts))
        return parts[0] if parts else ir.Literal("", at)

    def on_concatenated_string(self, node: Node) -> ir.Node:
        return ir.Template(tuple(map(self.lower, children(node))))

    def on_parenthesized_expression(self, node: Node) -> ir.Node:
        return self.lower(first_child(node))

    on_expression_statement = on_type = on_parenthesized_expression

    def on_ellipsis(self, node: Node) -> ir.Node:
        return ir.Name("Ellipsis")

    def on_generic_type(self, node: Node) -> ir.Node:
        keys = tuple(map(self.lower, children(children(node)[-1])))
        return ir.Index(self.lower(first_child(node)), keys[0] if len(keys) == 1 else ir.ListOf(keys))

    def on_union_type(self, node: Node) -> ir.Node:
        return ir.Operator("|", tuple(map(self.lower, children(node))))

    def on_member_type(self, node: Node) -> ir.Node:
        return ir.Member(self.lower(first_child(node)), self.text(children(node)[-1]))

    def on_await(self, node: Node) -> ir.Node:
        awaited = self.lower(first_child(node))
        if isinstance(awaited, ir.Call):
            awaited.awaited = True
        return awaited

    def on_yield(self, node: Node) -> ir.Node:
        self.has_yield = True
        value = self.lower(first_child(node))
        return ir.Yield(ir.Spread(value) if any(child.type == "from" for child in node.children) else value)

    def on_attribute(self, node: Node) -> ir.Node:
        return ir.Member(self.field(node, "object"), self.field_text(node, "attribute"))

    def on_dotted_name(self, node: Node) -> ir.Node:
        return _dotted(self.text(node))

    def on_subscript(self, node: Node) -> ir.Node:
        owner, keys = self.field(node, "value"), node.children_by_field_name("subscript")
        if len(keys) != 1:
            return ir.Index(owner, ir.ListOf(tuple(map(self.lower, keys))))
        if keys[0].type != "slice":
            return ir.Index(owner, self.lower(keys[0]))
        bounds: list[ir.Node] = [ir.Literal(None)]
        for part in keys[0].children:
            bounds[-1:] = [bounds[-1], ir.Literal(None)] if part.type == ":" else [self.lower(part)]
        return ir.Operator("slice", (owner, *bounds))

    def on_call(self, node: Node) -> ir.Node:
        callee, given = self.field(node, "function"), node.child_by_field_name("arguments")
        if isinstance(callee, ir.Name) and callee.name == "super":
            return ir.Super()
        arguments = [given] if given and given.type != "argument_list" else children(given)
        return self.call(node, callee, tuple(map(self.lower, arguments)))

    def on_keyword_argument(self, node: Node) -> ir.Node:
        return ir.Pair(ir.Literal(self.field_text(node, "name")), self.field(node, "value"))

    def on_pair(self, node: Node) -> ir.Node:
        return ir.Pair(self.field(node, "key"), self.field(node, "value"))

    def on_dictionary_splat(self, node: Node) -> ir.Node:
        return ir.Pair(None, self.lower(first_child(node)))

    def on_list_splat(self, node: Node) -> ir.Node:
        return ir.Spread(self.lower(first_child(node)))

    def on_list(self, node: Node) -> ir.Node:
        return ir.ListOf(tuple(map(self.lower, children(node))))

    on_tuple = on_set = on_expression_list = on_tuple_expression = on_list

    def on_dictionary(self, node: Node) -> ir.Node:
        entries = map(self.lower, children(node))
        return ir.MapOf(tuple(one if isinstance(one, ir.Pair) else ir.Pair(None, one) for one in entries))

    def on_list_comprehension(self, node: Node) -> ir.Node:
        element = self.field(node, "body")
        if isinstance(element, ir.Pair) and element.key:
            element = ir.ListOf((element.key, element.value))
        body: ir.Block = (ir.Yield(element),)
        for clause in reversed(children(node)[1:]):
            source = clause.child_by_field_name("right") or first_child(clause) or clause
            if clause.type == "for_in_clause":
                target = self.target(clause.child_by_field_name("left"))
                body = (ir.Each(target, self.lower(source), body, self.site(source)),)
            else:
                body = (ir.If(self.lower(source), body, (), self.site(source)),)
        return ir.Collect(body)

    on_generator_expression = on_set_comprehension = on_list_comprehension

    def on_dictionary_comprehension(self, node: Node) -> ir.Node:
        return ir.Operator("dict", (self.on_list_comprehension(node),))

    def on_not_operator(self, node: Node) -> ir.Node:
        return ir.Operator("not", (self.field(node, "argument"),))

    def on_unary_operator(self, node: Node) -> ir.Node:
        if self.field_text(node, "operator") == "*":
            # See `PythonGrammar.mended`.
            return ir.Spread(self.field(node, "argument"))
        return ir.Operator(self.field_text(node, "operator"), (ir.Literal(0), self.field(node, "argument")))

    def on_binary_operator(self, node: Node) -> ir.Node:
        operands = (self.field(node, "left"), self.field(node, "right"))
        return ir.Operator(self.field_text(node, "operator"), operands)

    def on_boolean_operator(self, node: Node) -> ir.Node:
        at = self.site(node.child_by_field_name("left") or node)
        return ir.Logical(
            self.field_text(node, "operator"), self.field(node, "left"), self.field(node, "right"), at
        )

    def on_comparison_operator(self, node: Node) -> ir.Node:
        operands, operators = children(node), node.children_by_field_name("operators")
        if len(operands) != 2 or not operators:
            return ir.Opaque("it is computed at run time")
        name = operators[0].type
        test: ir.Node = ir.Operator(
            _NEGATED.get(name, name.replace("is", "==")), tuple(map(self.lower, operands))
        )
        if {self.text(one).strip("'\"") for one in operands} == {"__name__", "__main__"}:
            test = ir.Name(ir.IS_ENTRY)
        return ir.Operator("not", (test,)) if name in _NEGATED else test

    def on_conditional_expression(self, node: Node) -> ir.Node:
        parts = children(node)
        if len(parts) != 3:
            return ir.Opaque("the code has a syntax error")
        then, test, otherwise = map(self.lower, parts)
        return ir.Ternary(test, then, otherwise, self.site(parts[1]))

    def on_named_expression(self, node: Node) -> ir.Node:
        return ir.Assign(self.target(node.child_by_field_name("name")), self.field(node, "value"))

    def on_lambda(self, node: Node) -> ir.Node:
        # The arity is left at 0: nothing in Python turns on it, and a new parameter then leaves boot alone.
        return ir.Function(self.field_text(node, "name") or None, self.nest(node), self.site(node), 0)

    def target(self, node: Node | None) -> ir.Node:
        if node is not None and node.type == "identifier":
            name = self.text(node)
            return ir.Name(name, self.outer_names.get(name, ir.Binding.FUNCTION))
        if node is None or node.type not in _SEQUENCE_TARGETS:
            match lowered := self.lower(node):
                case ir.Operator("slice", (ir.Member() as whole, ir.Literal(None), ir.Literal(None))):
                    # Seen through its owner, `a.b[:] = …` does what `a.b = …` does.
                    return whole
            return lowered
        parts = (
            ir.Part(None, self.target(first_child(part)))
            if part.type.startswith("list_splat")
            else ir.Part(ir.Literal(position), self.target(part))
            for position, part in enumerate(children(node))
        )
        return ir.Unpack(tuple(parts), by_position=True)

    def annotation(self, node: Node | None) -> ir.Node | None:
        """Lower a type to the expression that names its class: `type[Router] | None` gives `Router`."""
        names = (name for name in _DOTTED_NAME.findall(self.text(node)) if not _HOLDERS.match(name))
        name = next((name for name in names if name != "None"), None)
        return _dotted(name) if name else None


def _dotted(name: str) -> ir.Node:
    first, *rest = name.split(".")
    start: ir.Node = ir.Name(first)
    return reduce(ir.Member, rest, start)


def _content(text: str, prefix: str) -> str:
    if "f" in prefix:
        text = text.replace("{{", "{").replace("}}", "}")
    if "r" not in prefix and "\\" in text:
        text = _ESCAPE.sub(_unescape, text)
    return text.replace("\0", " ")


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    if len(code) <= len("\r\n"):
        return _ESCAPED.get(code, match[0])
    # NUL marks the unknown part of a string, and half a surrogate pair cannot be stored.
    point = int(code[1:], 16)
    return chr(point) if point and not 0xD800 <= point <= 0xDFFF else match[0]
