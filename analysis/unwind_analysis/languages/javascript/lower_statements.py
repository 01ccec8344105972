"""Lower JavaScript's control flow."""

from abc import ABC
from collections.abc import Callable
from typing import NamedTuple

from tree_sitter import Node

from unwind_analysis import ir
from unwind_analysis.languages.javascript.lower_expressions import ExpressionLowering
from unwind_analysis.syntax import children, first_child

_HOISTED_TYPES = ("function_declaration", "generator_function_declaration")
_BREAKABLE_TYPES = (
    "for_in_statement",
    "for_statement",
    "while_statement",
    "do_statement",
    "switch_statement",
)
_SUBJECT = "<subject>"


class _Breakable(NamedTuple):
    """A statement that `break` can leave. `escapes` are the jumps within it that lead further out."""

    labels: set[str]
    escapes: dict[tuple[ir.Exit, str], ir.Name]


class StatementLowering(ExpressionLowering, ABC):
    _around: tuple[_Breakable, ...] = ()

    def hoisted_block(self, nodes: list[Node]) -> ir.Block:
        """Lower statements, with function declarations first, since they can be called from above."""
        return self.block(sorted(nodes, key=lambda node: not _is_hoisted(node)))

    def nested_block(self, node: Node | None) -> ir.Block:
        return self.block([node]) if node else ()

    def on_statement_block(self, node: Node) -> ir.Node:
        return ir.Scoped(self.hoisted_block(children(node)))

    def on_expression_statement(self, node: Node) -> ir.Node:
        expression = self.lower(first_child(node))
        if isinstance(expression, ir.Call) and ir.label(expression.callee) == "process.exit":
            return ir.Jump(ir.Exit.THROW)
        return expression

    def on_labeled_statement(self, node: Node) -> ir.Node:
        body = node.child_by_field_name("body")
        if body and body.type in _BREAKABLE_TYPES:
            return self.lower(body)
        labels = {self.field_text(node, "label")}
        return self._breakable(node, lambda _: ir.Scoped(self.nested_block(body), breakable=True), labels)

    def on_for_in_statement(self, node: Node) -> ir.Node:
        lower = {
            "for_in_statement": self._for_in,
            "for_statement": self._for,
            "while_statement": self._while,
            "do_statement": self._do,
            "switch_statement": self._switch,
        }[node.type]
        is_labelled = node.parent is not None and node.parent.type == "labeled_statement"
        label = self.field_text(node.parent, "label") if node.parent and is_labelled else ""
        return self._breakable(node, lower, {"", label})

    on_for_statement = on_while_statement = on_do_statement = on_switch_statement = on_for_in_statement

    def on_if_statement(self, node: Node) -> ir.Node:
        return ir.If(
            self.field(node, "condition"),
            self.nested_block(node.child_by_field_name("consequence")),
            self.nested_block(first_child(node.child_by_field_name("alternative"))),
            self.field_site(node, "condition"),
        )

    def _for_in(self, node: Node) -> ir.Node:
        kind = self.field_text(node, "kind")
        binding = {"": ir.Binding.NEAREST, "var": ir.Binding.FUNCTION}.get(kind, ir.Binding.BLOCK)
        source = self.field(node, "right")
        if self.field_text(node, "operator") == "in":
            source = ir.Operator("keys", (source,))
        target = self.pattern(node.child_by_field_name("left"), binding)
        body = self.nested_block(node.child_by_field_name("body"))
        return ir.Each(target, source, body, self.field_site(node, "right"))

    def _for(self, node: Node) -> ir.Node:
        start = self.nested_block(node.child_by_field_name("initializer"))
        return ir.Scoped((*start, self._while(node)))

    def _while(self, node: Node) -> ir.Node:
        return ir.While(
            self.field(node, "condition"),
            self.nested_block(node.child_by_field_name("body")),
            self.nested_block(node.child_by_field_name("increment")),
            self.field_site(node, "condition"),
        )

    def _do(self, node: Node) -> ir.Node:
        loop = self._while(node)
        return ir.Scoped((*loop.body, loop), breakable=True) if isinstance(loop, ir.While) else loop

    def _switch(self, node: Node) -> ir.Node:
        subject = ir.Assign(ir.Name(_SUBJECT, ir.Binding.BLOCK), self.field(node, "value"))
        cases = children(node.child_by_field_name("body"))
        bodies = [self.block(case.children_by_field_name("body")) for case in cases]
        for position in reversed(range(len(bodies) - 1)):
            if not _always_exits(bodies[position]):
                bodies[position] += bodies[position + 1]
        chain = next((b for case, b in zip(cases, bodies, strict=True) if case.type == "switch_default"), ())
        for case, body in reversed(list(zip(cases, bodies, strict=True))):
            if case.type == "switch_case":
                test = ir.Operator("==", (ir.Name(_SUBJECT), self.field(case, "value")))
                chain = (ir.If(test, body, chain, self.site(case)),)
        return ir.Scoped((subject, *chain), breakable=True)

    def on_try_statement(self, node: Node) -> ir.Node:
        clauses = (node.child_by_field_name(name) for name in ("handler", "finalizer"))
        handler, final = (clause.child_by_field_name("body") if clause else None for clause in clauses)
        body = self.nested_block(node.child_by_field_name("body"))
        clause = node.child_by_field_name("handler")
        caught = clause.child_by_field_name("parameter") if clause else None
        target = self.pattern(caught, ir.Binding.BLOCK) if caught else None
        catches = (ir.Catch(self.nested_block(handler), (), target),) if handler else ()
        return ir.Try(body, catches, self.nested_block(final))

    def on_return_statement(self, node: Node) -> ir.Node:
        value = first_child(node)
        return ir.Jump(ir.Exit.RETURN, self.lower(value) if value else None, self.site(node.children[0]))

    def on_throw_statement(self, node: Node) -> ir.Node:
        return ir.Jump(ir.Exit.THROW, self.lower(first_child(node)), self.site(node))

    def on_break_statement(self, node: Node) -> ir.Node:
        return self._jump(ir.Exit.BREAK, self.field_text(node, "label"))

    def on_continue_statement(self, node: Node) -> ir.Node:
        return self._jump(ir.Exit.CONTINUE, self.field_text(node, "label"))

    def _jump(self, kind: ir.Exit, label: str) -> ir.Node:
        """The IR has no labels. A jump further out sets a flag and breaks, and is made again outside."""
        if not self._around or label in self._around[-1].labels:
            return ir.Jump(kind)
        flag = ir.Name(f"<{kind.name} {label} at depth {len(self._around)}>")
        self._around[-1].escapes[kind, label] = flag
        return ir.Scoped((ir.Assign(flag, ir.Literal(True)), ir.Jump(ir.Exit.BREAK)))

    def _breakable(self, node: Node, lower: Callable[[Node], ir.Node], labels: set[str]) -> ir.Node:
        outer, own = self._around, _Breakable(labels, {})
        self._around = (*outer, own)
        lowered = lower(node)
        self._around = outer
        if not own.escapes:
            return lowered
        flags = (ir.Name(flag.name, ir.Binding.BLOCK) for flag in own.escapes.values())
        again = (ir.If(flag, (self._jump(*jump),), (), self.site(node)) for jump, flag in own.escapes.items())
        return ir.Scoped((*(ir.Assign(flag, ir.Literal(False)) for flag in flags), lowered, *again))


def _is_hoisted(node: Node) -> bool:
    declared = node.child_by_field_name("declaration") if node.type == "export_statement" else node
    return declared is not None and declared.type in _HOISTED_TYPES


def _always_exits(block: ir.Block) -> bool:
    last = block[-1] if block else None
    return isinstance(last, ir.Jump) or (isinstance(last, ir.Scoped) and _always_exits(last.body))
