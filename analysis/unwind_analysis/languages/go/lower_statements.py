"""Lower Go's assignments and control flow."""

import re
from abc import ABC
from collections.abc import Callable

from tree_sitter import Node

from unwind_analysis import ir
from unwind_analysis.languages.go.lower_expressions import ExpressionLowering
from unwind_analysis.languages.go.lower_types import scalar_zero
from unwind_analysis.syntax import children, first_child

_RESULTS = "<results>"
_SUBJECT = "<subject>"
_ENDS_PROGRAM = re.compile(r"^(panic|os\.Exit)\(|\.(Fatal|Panic)(f|ln|w)?\(")
_ALWAYS_ENDS = re.compile(r"^(panic|os\.Exit)\b|log|zap|sugar|^l\.", re.IGNORECASE)
_LOGS = re.compile(r"^fmt\.Print|(\bs?log|[lL]ogger|logrus|zap)(\(\))?\.(Print|Debug|Info|Warn|Error|With)")
_PRINTS = re.compile(rb"fmt\.Fprint\w*\((?!(w|rw|res|resp|writer|\w+\.(Writer|Response\(\))),)")
_PATH_ARGUMENT = re.compile(rb'\("([A-Z]+ )?/')
_SETTING = re.compile(r"\b(\w+\.)*\w*([cC]onf(ig)?|[cC]fg|[sS]ettings?)(\(\))?(\.\w+(\(\))?)+")
_SERVES = re.compile(r"Serve|Start|Run")
_NEW_ERROR = re.compile(r"(\w*err\w*\.(New|Wrap)\w*|\w+\.Errorf)\(.*|(\w+\.)?[eE]rr[A-Z]\w*", re.DOTALL)


class StatementLowering(ExpressionLowering, ABC):
    # The function's parameters and named results, and whether returning from it ends the program.
    parameter_names: tuple[str, ...] = ()
    result_names: tuple[str, ...] = ()
    is_main = False

    def statements_of(self, node: Node | None) -> ir.Block:
        """Lower what a block or a case holds."""
        lists = (one for one in children(node) if one.type == "statement_list" or one.is_error)
        return self.block([statement for one in lists for statement in children(one)])

    def assignment(self, targets: list[ir.Node], written: list[Node]) -> ir.Block:
        values = [self._copied(one) for one in written]
        if len(targets) == len(values) == 1:
            return (ir.Assign(targets[0], values[0]),)
        if len(values) != 1:
            whole: ir.Node = ir.ListOf(tuple(values))
        elif isinstance(values[0], ir.Index):
            whole = ir.Operator("look up", (values[0].owner, values[0].key))
        elif isinstance(values[0], ir.Operator) and values[0].operator == "as":
            whole = ir.Operator("assert", values[0].operands)
        else:
            whole = values[0]
        parts = (
            ir.Assign(target, ir.Operator("result", (ir.Name(_RESULTS), ir.Literal(position))))
            for position, target in enumerate(targets)
        )
        return (ir.Assign(local(_RESULTS), whole), *parts)

    def lower_assignment(self, node: Node) -> ir.Block:
        left, right = (children(node.child_by_field_name(side)) for side in ("left", "right"))
        if node.type == "short_var_declaration":
            return self.assignment([local(self.text(name)) for name in left], right)
        targets = list(map(self.lower, left))
        if (operator := self.field_text(node, "operator")[:-1]) and targets and right:
            return (ir.Assign(targets[0], ir.Operator(operator, (targets[0], self.lower(right[0])))),)
        statements = self.assignment(targets, right)
        match statements:
            case (ir.Assign(target, ir.Call(ir.Name("append"), (first, *_)) as call),) if first == target:
                call.callee = ir.Name("<extend>")
        return statements

    def lower_expression_statement(self, node: Node) -> ir.Block:
        inner = first_child(node)
        if inner is None or inner.type != "call_expression":
            return (self.lower(inner),)
        callee = self.field_text(inner, "function") + "("
        is_one_call = "func(" not in callee
        if is_one_call and _ENDS_PROGRAM.search(callee) and not _only_checks(node, callee):
            calls = (
                one for one in children(inner.child_by_field_name("arguments")) if one.type == inner.type
            )
            return (*map(self.lower, calls), ir.Jump(ir.Exit.THROW))
        if is_one_call and (_LOGS.search(callee) or _PRINTS.match(self.source, inner.start_byte)):
            calls = (
                one for one in children(inner.child_by_field_name("arguments")) if one.type == inner.type
            )
            return tuple(self.lower(one) for one in calls if _SERVES.search(self.field_text(one, "function")))
        return (self.lower(inner),)

    def lower_return(self, node: Node) -> ir.Block:
        written = children(first_child(node))
        values = tuple(map(self.lower, written)) or tuple(map(ir.Name, self.result_names))
        is_guard = node.parent and node.parent.parent and node.parent.parent.parent
        fails = (
            is_guard
            and is_guard.type == "if_statement"
            and written
            and _NEW_ERROR.fullmatch(self.text(written[-1]))
        )
        if self.is_main:
            return (*values, ir.Jump(ir.Exit.THROW))
        result = ir.ListOf(values) if len(values) > 1 else next(iter(values), None)
        return (ir.Jump(ir.Exit.RETURN, ir.Operator("fail", (result,)) if fails and result else result),)

    def on_block(self, node: Node) -> ir.Node:
        return ir.Scoped(self.statements_of(node))

    def on_go_statement(self, node: Node) -> ir.Node:
        call = self.lower(first_child(node))
        if isinstance(call, ir.Call):
            call.is_spawned = True
        return call

    def on_send_statement(self, node: Node) -> ir.Node:
        return self.field(node, "value")

    def on_labeled_statement(self, node: Node) -> ir.Node:
        return ir.Scoped(self.block(children(node)[1:]))

    def on_inc_statement(self, node: Node) -> ir.Node:
        target = self.lower(first_child(node))
        operator = "+" if node.type == "inc_statement" else "-"
        return ir.Assign(target, ir.Operator(operator, (target, ir.Literal(1))))

    on_dec_statement = on_inc_statement

    def on_break_statement(self, node: Node) -> ir.Node:
        return ir.Jump(ir.Exit.BREAK)

    def on_continue_statement(self, node: Node) -> ir.Node:
        return ir.Jump(ir.Exit.CONTINUE)

    def on_if_statement(self, node: Node) -> ir.Node:
        start = self._clause(node, "initializer")
        condition = node.child_by_field_name("condition") or node
        arms = self.source[condition.end_byte : node.end_byte]
        # An arm with a path in it may register a route, whether for a failure or for a success.
        has_path = _PATH_ARGUMENT.search(arms) is not None
        self.expects_success = not has_path
        test = self.lower(condition)
        self.expects_success = True
        if (has_path or b"=" not in arms) and (setting := self._setting_in(condition)):
            test = ir.Operator("configured", (ir.Literal(setting), test))
        then, otherwise = self._clause(node, "consequence"), self._clause(node, "alternative")
        if not has_path and (error := self.tested_error(condition)) and error.isidentifier():
            failed = ir.Assign(ir.Name(error), ir.Operator("failed", (ir.ListOf((ir.Name(error),)),)))
            if self.field_text(condition, "operator") == "!=":
                then = (failed, *then)
            elif otherwise:
                otherwise = (failed, *otherwise)
        branch = ir.If(test, then, otherwise, self.site(condition))
        return ir.Scoped((*start, branch)) if start else branch

    def on_for_statement(self, node: Node) -> ir.Node:
        *head, _ = children(node) or [node]
        if head and head[0].type == "range_clause":
            return self._range(head[0], node)
        if not head or head[0].type != "for_clause":
            test = self.lower(head[0]) if head else ir.Literal(True)
            return ir.While(test, self._clause(node, "body"), (), self.site(head[0] if head else node))
        clause = head[0]
        start, test = self._clause(clause, "initializer"), self.field(clause, "condition")
        loop = ir.While(test, self._clause(node, "body"), self._clause(clause, "update"), self.site(clause))
        return ir.Scoped((*start, loop))

    def on_expression_switch_statement(self, node: Node) -> ir.Node:
        start, subject = self._clause(node, "initializer"), self.optional_field(node, "value")

        def tests(case: Node) -> list[ir.Node]:
            values = map(self.lower, children(case.child_by_field_name("value")))
            return [ir.Operator("==", (ir.Name(_SUBJECT), one)) if subject else one for one in values]

        start += (ir.Assign(local(_SUBJECT), subject),) if subject else ()
        return self._switch(node, start, tests)

    def on_type_switch_statement(self, node: Node) -> ir.Node:
        start = (*self._clause(node, "initializer"), ir.Assign(local(_SUBJECT), self.field(node, "value")))
        if alias := self.field_text(node, "alias"):
            start += (ir.Assign(local(alias), ir.Name(_SUBJECT)),)

        def tests(case: Node) -> list[ir.Node]:
            kinds = (one for one in case.children_by_field_name("type") if one.is_named)
            return [ir.Operator("is", (ir.Name(_SUBJECT), self._sample(kind))) for kind in kinds]

        return self._switch(node, start, tests)

    def on_select_statement(self, node: Node) -> ir.Node:
        return self._switch(node, (), lambda _: [ir.Opaque("it waits on a channel")])

    def _setting_in(self, condition: Node) -> str | None:
        """Configuration is loaded in too many ways to follow, so what is seen of it is only its default.

        A plain field of a parameter is left as it is, since callers often pass a literal.
        """
        match = _SETTING.search(self.text(condition))
        is_passed_in = match and match[0].partition(".")[0] in self.parameter_names and "(" not in match[0]
        return match[0] if match and not is_passed_in else None

    def _sample(self, kind: Node) -> ir.Node:
        """Return a named type itself, and for any other a value of that type."""
        if self.text(kind) == "nil":
            return ir.Literal(None)
        is_list_or_map = kind.type in ("slice_type", "map_type")
        return self.zero(kind) if is_list_or_map else scalar_zero(self.text(kind)) or self.type_value(kind)

    def _switch(self, node: Node, start: ir.Block, tests: Callable[[Node], list[ir.Node]]) -> ir.Node:
        cases = [one for one in children(node) if one.type.endswith("_case")]
        bodies = list(map(self.statements_of, cases))
        for position in reversed(range(len(cases) - 1)):
            if self.text(cases[position]).rstrip().endswith("fallthrough"):
                bodies[position] += bodies[position + 1]
        chain = next((b for case, b in zip(cases, bodies, strict=True) if case.type == "default_case"), ())
        for case, body in reversed(list(zip(cases, bodies, strict=True))):
            if case.type != "default_case":
                at = self.site(first_child(case) or case)
                test, *others = tests(case) or [ir.Opaque("the code is incomplete")]
                for other in others:
                    test = ir.Logical("or", test, other, at)
                chain = (ir.If(test, body, chain, at),)
        return ir.Scoped((*start, *chain), breakable=True)

    def _range(self, clause: Node, loop: Node) -> ir.Node:
        key, value, *_ = (*map(self.text, children(clause.child_by_field_name("left"))), "_", "_")
        source, at = self.field(clause, "right"), self.site(clause.child_by_field_name("right") or clause)
        body = self._clause(loop, "body")
        if key == "_":
            return ir.Each(local(value), ir.Operator("values", (source,)), body, at)
        parts = (ir.Part(ir.Literal(0), local(key)), ir.Part(ir.Literal(1), local(value)))
        return ir.Each(ir.Unpack(parts, by_position=True), ir.Operator("range", (source,)), body, at)

    def _clause(self, node: Node, field: str) -> ir.Block:
        child = node.child_by_field_name(field)
        return self.block([child]) if child else ()

    def _copied(self, node: Node) -> ir.Node:
        """`child := *parent` makes a struct of its own."""
        is_copy = node.type == "unary_expression" and self.field_text(node, "operator") == "*"
        return ir.Operator("copy", (self.lower(node),)) if is_copy else self.lower(node)


def local(name: str) -> ir.Name:
    return ir.Name(name, ir.Binding.BLOCK)


def _only_checks(statement: Node, callee: str) -> bool:
    """More statements follow `check.Panic(err)`, which stops only for an error. A logger always stops."""
    return statement not in children(statement.parent)[-1:] and not _ALWAYS_ENDS.search(callee)
