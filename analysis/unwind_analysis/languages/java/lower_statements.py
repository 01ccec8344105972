"""Lower the statements of Java's methods."""

from tree_sitter import Node

from unwind_analysis import ir
from unwind_analysis.languages.java.lower_expressions import ExpressionLowering
from unwind_analysis.syntax import children, first_child

_EXITS = {
    "return_statement": ir.Exit.RETURN,
    "throw_statement": ir.Exit.THROW,
    "break_statement": ir.Exit.BREAK,
    "continue_statement": ir.Exit.CONTINUE,
}


class StatementLowering(ExpressionLowering):
    def statement(self, node: Node) -> ir.Block:
        if node.type in _EXITS:
            value = first_child(node) if node.type in ("return_statement", "throw_statement") else None
            at = self.site(node) if node.type == "throw_statement" else None
            return (ir.Jump(_EXITS[node.type], self.lower(value) if value else None, at),)
        if node.type == "local_variable_declaration":
            return tuple(self._variable(node, one) for one in node.children_by_field_name("declarator"))
        return (self.lower(first_child(node) if node.type == "expression_statement" else node),)

    def on_block(self, node: Node) -> ir.Node:
        return ir.Scoped(self.block(children(node)))

    def on_synchronized_statement(self, node: Node) -> ir.Node:
        return self.field(node, "body")

    def on_if_statement(self, node: Node) -> ir.Node:
        test = first_child(node.child_by_field_name("condition"))
        then, otherwise = self._part(node, "consequence"), self._part(node, "alternative")
        return ir.If(self.lower(test), then, otherwise, self.site(test or node))

    def on_enhanced_for_statement(self, node: Node) -> ir.Node:
        target, source = self.local(node.child_by_field_name("name")), node.child_by_field_name("value")
        return ir.Each(target, self.lower(source), self._part(node, "body"), self.site(source or node))

    def on_for_statement(self, node: Node) -> ir.Node:
        start, test = self._part(node, "init"), node.child_by_field_name("condition")
        goes_on = self.lower(test) if test else ir.Literal(True)
        loop = ir.While(
            goes_on, self._part(node, "body"), self._part(node, "update"), self.site(test or node)
        )
        return ir.Scoped((*start, loop))

    on_while_statement = on_do_statement = on_for_statement

    def on_try_statement(self, node: Node) -> ir.Node:
        clauses = {clause.type: clause for clause in reversed(children(node))}
        catches = tuple(self._catch(one) for one in children(node) if one.type == "catch_clause")
        return ir.Try(self._part(node, "body"), catches, self.block(children(clauses.get("finally_clause"))))

    on_try_with_resources_statement = on_try_statement

    def on_switch_expression(self, node: Node) -> ir.Node:
        """Any one of the arms may run. As a value, a switch is not known."""
        chain: ir.Block = ()
        for arm in reversed(children(node.child_by_field_name("body"))):
            label, *statements = children(arm) or [arm]
            chain = (
                ir.If(ir.Opaque("it is chosen at run time"), self.block(statements), chain, self.site(label)),
            )
        return ir.Scoped((*chain, ir.Opaque("it is chosen at run time")), breakable=True)

    def _catch(self, clause: Node) -> ir.Catch:
        caught = first_child(clause)
        types = next((children(one) for one in children(caught) if one.type == "catch_type"), [])
        target = self.local(caught.child_by_field_name("name") if caught else None)
        return ir.Catch(self._part(clause, "body"), tuple(map(self.lower, types)), target)

    def _part(self, node: Node, name: str) -> ir.Block:
        return self.block(node.children_by_field_name(name))

    def _variable(self, declaration: Node, declarator: Node) -> ir.Node:
        value = self.optional_field(declarator, "value") or ir.Literal(None)
        declared = None if self.field_text(declaration, "type") == "var" else self.field(declaration, "type")
        full_type = declared and self.full_type(declaration.child_by_field_name("type"))
        return ir.Assign(
            self.local(declarator.child_by_field_name("name")), value, declared, full_type=full_type
        )
