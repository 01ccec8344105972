"""Lower Ruby's bodies, definitions and control flow. Any statement can also stand for a value."""

from tree_sitter import Node

from unwind_analysis import ir
from unwind_analysis.languages.ruby import names
from unwind_analysis.languages.ruby.lower_expressions import INNERMOST, NESTING, SELF, ExpressionLowering
from unwind_analysis.syntax import children, first_child

_SUBJECT = "<subject>"
_RESULT = ir.Name("<result>", ir.Binding.FUNCTION)
# It ends an expression that has thrown or returned, since only a statement can jump.
_THROWN = ir.Operator("thrown", (ir.Literal(None),))
_JUMPS = ("return", "next", "break")
_DEFINEE = ir.Name(names.DEFINEE)
_MODULES = ("class", "module", "singleton_class")
_BLOCKS = ("block", "do_block", "lambda")
_CLAUSES = ("rescue", "else", "ensure")
_EXITS = tuple(ir.Member(SELF, name) for name in ("raise", "fail", "abort", "exit"))
_COMPOUND = frozenset(
    {"if", "unless", "if_modifier", "unless_modifier", "case", "case_match", "begin"}
    | {"while", "until", "while_modifier", "until_modifier", "for"}
)
_ANONYMOUS = {
    "splat_parameter": names.REST,
    "forward_parameter": names.REST,
    "hash_splat_parameter": names.KEYWORDS,
}
_PASSING = {
    "forward_parameter": ir.Passing.REST,
    "splat_parameter": ir.Passing.REST,
    "keyword_parameter": ir.Passing.NAMED,
    "hash_splat_parameter": ir.Passing.NAMED,
}


class RubyLowering(ExpressionLowering):
    _loop_depth = 0

    def lower_body(self, node: Node) -> ir.Body:
        self.root = node
        if not self.key:
            return ir.Body(self.block(children(node)))
        if node.type == "assignment":
            return ir.Body((ir.Jump(ir.Exit.RETURN, self.field(node, "right")),))
        body = node.child_by_field_name("body")
        if node.type in _MODULES:
            return ir.Body(self._inheritance(node) + self._guarded(body))
        declared = node.child_by_field_name("parameters")
        parameters, prologue = self._parameters(declared)
        if node.type in _BLOCKS and declared is None:
            self.implicit_parameters = set()
        if node.type == "lambda" and body:
            body = body.child_by_field_name("body")
        is_endless = body is not None and body.type not in ("body_statement", "block_body")
        statements = self.block([body]) if body and is_endless else self._guarded(body)
        if node.type in ("method", "singleton_method"):
            statements = _memoising(statements)
        for name in sorted(self.implicit_parameters or ()):
            parameters += (ir.Parameter(name, ir.Name(name, ir.Binding.FUNCTION)),)
        return ir.Body(prologue + _returning(statements, is_block=node.type in _BLOCKS), parameters)

    def statement(self, node: Node) -> ir.Block:
        match node.type:
            case "empty_statement" | "heredoc_body" | "uninterpreted":
                return ()
            case kind if kind in _JUMPS:
                return (self._jump(node),)
            case "parenthesized_statements":
                return self.block(children(node))
            case "binary" if (right := node.child_by_field_name("right")) and _jumps(right):
                return self._jump_after(node, right)
            case kind if kind in _COMPOUND:
                return self._compound(node)
        lowered = _raising(self.lower(node))
        is_exit = isinstance(lowered, ir.Scoped) and lowered.body[-1] is _THROWN
        return lowered.body[:-1] if is_exit and isinstance(lowered, ir.Scoped) else (lowered,)

    def on_call(self, node: Node) -> ir.Node:
        return _raising(super().on_call(node))

    def on_return(self, node: Node) -> ir.Node:
        return ir.Scoped((self._jump(node), _THROWN))

    def on_rescue_modifier(self, node: Node) -> ir.Node:
        body, handler = (self._branch(node.child_by_field_name(one)) for one in ("body", "handler"))
        return _as_value((ir.Try(body, (ir.Catch(handler),), ()),))

    def on_if(self, node: Node) -> ir.Node:
        return _as_value(self._compound(node))

    on_unless = on_if_modifier = on_unless_modifier = on_case = on_case_match = on_begin = on_if

    def on_parenthesized_statements(self, node: Node) -> ir.Node:
        inside = children(node)
        return self.lower(inside[0]) if len(inside) == 1 else _as_value(self.block(inside))

    def on_assignment(self, node: Node) -> ir.Node:
        left = node.child_by_field_name("left")
        if left and left.type == "constant" and self.root.type in _MODULES:
            # Few of a class's constants bear on routes, and computing one can load much of the project.
            return ir.Operator("constant", (INNERMOST, ir.Literal(self.text(left)), self.function(node)))
        return self.assignment(left, self.field(node, "right"))

    def on_method(self, node: Node) -> ir.Node:
        receiver = self.optional_field(node, "object")
        owner = ir.Operator("singleton", (receiver,)) if receiver else _DEFINEE
        return ir.Operator("def", (owner, self.function(node, self.field_text(node, "name"))))

    on_singleton_method = on_method

    def on_alias(self, node: Node) -> ir.Node:
        spelled = (ir.Literal(self.field_text(node, one).lstrip(":")) for one in ("name", "alias"))
        return self.call(node, ir.Member(_DEFINEE, "alias_method"), tuple(spelled))

    def on_class(self, node: Node) -> ir.Node:
        named = self.field(node, "name")
        if not isinstance(named, ir.Member):
            return named
        parent = INNERMOST if named.owner is NESTING else named.owner
        return ir.Operator(node.type, (parent, self.function(node, named.name)))

    on_module = on_class

    def on_singleton_class(self, node: Node) -> ir.Node:
        return ir.Operator("singleton class", (self.field(node, "value"), self.function(node)))

    def _inheritance(self, node: Node) -> ir.Block:
        """The superclass is part of the body, so that it is loaded only if the class is used."""
        written = first_child(node.child_by_field_name("superclass"))
        if written is None:
            return ()
        self.nesting = ir.Member(NESTING, names.OUTER)
        superclass = self.lower(written)
        self.nesting = NESTING
        return (ir.Operator("inherit", (SELF, superclass)),)

    def _parameters(self, node: Node | None) -> tuple[tuple[ir.Parameter, ...], ir.Block]:
        """Return the parameters, and the statement that names the block."""
        parameters: list[ir.Parameter] = []
        prologue: ir.Block = ()
        for declared in children(node):
            written = declared.child_by_field_name("name") or declared
            if written.type in _ANONYMOUS:
                target: ir.Node = ir.Name(_ANONYMOUS[written.type], ir.Binding.FUNCTION)
            elif written.type in ("identifier", "destructured_parameter"):
                target = self.target(written, is_parameter=True)
            else:
                continue
            if declared.type == "block_parameter":
                prologue = (ir.Assign(target, ir.Name(ir.BLOCK)),)
                continue
            name = names.KEYWORDS if declared.type == "hash_splat_parameter" else self.text(written)
            passing = _PASSING.get(declared.type, ir.Passing.POSITIONAL)
            parameters.append(ir.Parameter(name, target, passing, self.optional_field(declared, "value")))
        return tuple(parameters), prologue

    def _jump(self, node: Node) -> ir.Node:
        if self._loop_depth and node.type != "return":
            return ir.Jump(ir.Exit.BREAK if node.type == "break" else ir.Exit.CONTINUE)
        if node.type == "break":
            return ir.Jump(ir.Exit.RETURN, ir.Name(names.BROKEN))
        values = self.arguments(first_child(node))
        return ir.Jump(ir.Exit.RETURN, ir.ListOf(values) if values[1:] else next(iter(values), None))

    def _jump_after(self, node: Node, right: Node) -> ir.Block:
        """Lower `redirect_to root_path and return`."""
        left, at = self.field(node, "left"), self.site(node.child_by_field_name("left") or node)
        test, jump = ir.Assign(_RESULT, left), self.block([right])
        if self.field_text(node, "operator") in ("and", "&&"):
            return (ir.If(test, jump, (_RESULT,), at),)
        return (ir.If(test, (_RESULT,), jump, at),)

    def _compound(self, node: Node) -> ir.Block:
        kind = node.type.removesuffix("_modifier")
        if kind == "begin":
            return self._guarded(node)
        if kind in ("case", "case_match"):
            return self._case(node)
        if kind in ("while", "until", "for"):
            return (self._loop(node, kind),)
        test, at = self._condition(node)
        then = self._branch(node.child_by_field_name("consequence") or node.child_by_field_name("body"))
        otherwise = self._branch(node.child_by_field_name("alternative"))
        return (ir.If(test, otherwise, then, at) if kind == "unless" else ir.If(test, then, otherwise, at),)

    def _condition(self, node: Node) -> tuple[ir.Node, ir.Site]:
        written = node.child_by_field_name("condition")
        return self.lower(written), self.site(written or node)

    def _branch(self, node: Node | None) -> ir.Block:
        if node is None:
            return ()
        if node.type == "elsif":
            return self._compound(node)
        return self.block(children(node) if node.type in ("then", "else", "do") else [node])

    def _loop(self, node: Node, kind: str) -> ir.Node:
        source = first_child(node.child_by_field_name("value"))
        target = self.target(node.child_by_field_name("pattern")) if kind == "for" else None
        self._loop_depth += 1
        body = self._branch(node.child_by_field_name("body"))
        self._loop_depth -= 1
        if target:
            return ir.Each(
                target, ir.Operator("splat", (self.lower(source),)), body, self.site(source or node)
            )
        test, at = self._condition(node)
        return ir.While(ir.Operator("not", (test,)) if kind == "until" else test, body, (), at)

    def _case(self, node: Node) -> ir.Block:
        subject, name = self.optional_field(node, "value"), ir.Name(_SUBJECT, ir.Binding.FUNCTION)
        clauses = [one for one in children(node) if one.type in ("when", "in_clause")]
        arms = [
            (self._case_test(one, name if subject else None), self._branch(one.child_by_field_name("body")))
            for one in clauses
        ]
        chain = self._branch(next((one for one in children(node) if one.type == "else"), None))
        for (test, at), body in reversed(arms):
            chain = (ir.If(test, body, chain, at),)
        return (ir.Assign(name, subject), *chain) if subject else chain

    def _case_test(self, clause: Node, subject: ir.Node | None) -> tuple[ir.Node, ir.Site]:
        patterns = clause.children_by_field_name("pattern")
        at = self.site(patterns[0] if patterns else clause)
        test: ir.Node | None = None
        for pattern in patterns if clause.type == "when" else ():
            option = self.lower(first_child(pattern))
            if subject and isinstance(option, ir.Spread):
                option = ir.Operator("in", (subject, option.value))
            elif subject:
                option = ir.Operator("===", (option, subject))
            test = ir.Logical("or", test, option, at) if test else option
        return test or ir.Opaque("it is matched against a pattern"), at

    def _guarded(self, node: Node | None) -> ir.Block:
        """Lower statements that `rescue`, `else` and `ensure` may follow."""
        inside = children(node)
        body = self.block([one for one in inside if one.type not in _CLAUSES])
        clauses = {one.type: one for one in reversed(inside) if one.type in _CLAUSES}
        if not clauses:
            return body
        catches = tuple(self._catch(one) for one in inside if one.type == "rescue")
        final = self.block(children(clauses.get("ensure")))
        body += self._branch(clauses.get("else"))
        return (ir.Try(body, catches, final),)

    def _catch(self, clause: Node) -> ir.Catch:
        listed = self.arguments(clause.child_by_field_name("exceptions"))
        variable = first_child(clause.child_by_field_name("variable"))
        target = self.target(variable) if variable else None
        types = tuple(one.value if isinstance(one, ir.Spread) else one for one in listed)
        return ir.Catch(self._branch(clause.child_by_field_name("body")), types, target)


def _jumps(node: Node) -> bool:
    """Say whether a node is a jump, or parentheses that end with one."""
    last = children(node)[-1:] if node.type == "parenthesized_statements" else [node]
    return any(one.type in _JUMPS for one in last)


def _raising(node: ir.Node) -> ir.Node:
    """A bare `raise` throws again what was caught."""
    if not isinstance(node, ir.Call) or node.callee not in _EXITS:
        return node
    thrown = ir.Operator("exception", node.arguments) if node.arguments else ir.Name(ir.CAUGHT)
    return ir.Scoped((ir.Jump(ir.Exit.THROW, thrown, node.at), _THROWN))


def _memoising(block: ir.Block) -> ir.Block:
    """A method that is only `@user ||= …` gives what it gave before, even if that is not known to be true."""
    match block:
        case (ir.Assign(ir.Member() as kept, ir.Logical("or", left, computed, at)),) if left == kept:
            return (ir.If(ir.Operator("is kept", (kept,)), (kept,), (ir.Assign(kept, computed),), at),)
    return block


def _returning(block: ir.Block, *, is_block: bool) -> ir.Block:
    """Make the last statement's value the result."""
    if not block:
        return block
    match last := block[-1]:
        case ir.If():
            last.then = _returning(last.then, is_block=is_block)
            last.otherwise = _returning(last.otherwise, is_block=is_block)
        case ir.Try():
            last.body = _returning(last.body, is_block=is_block)
            for clause in last.catches:
                clause.body = _returning(clause.body, is_block=is_block)
        case ir.Jump() | ir.Each() | ir.While():
            pass
        case _:
            if isinstance(last, ir.Call):
                # A block's last call is as often made for its effect as for its value.
                last.is_statement = is_block
            return (*block[:-1], ir.Jump(ir.Exit.RETURN, last))
    return block


def _as_value(block: ir.Block) -> ir.Node:
    last = block[-1] if block else ir.Literal(None)
    match last:
        case ir.If(test, then, otherwise, at):
            last = ir.Ternary(test, _as_value(then), _as_value(otherwise), at)
        case ir.Try(body, catches):
            last.body = (ir.Assign(_RESULT, _as_value(body)),)
            for clause in catches:
                clause.body = (ir.Assign(_RESULT, _as_value(clause.body)),)
            return ir.Scoped((ir.Assign(_RESULT, ir.Literal(None)), *block, _RESULT))
        case ir.Jump(ir.Exit.THROW):
            return ir.Scoped((*block, _THROWN))
        case ir.Jump() | ir.Each() | ir.While():
            return ir.Scoped((*block, ir.Opaque("it is computed at run time")))
        case ir.Call():
            last.is_statement = False
    return ir.Scoped((*block[:-1], last)) if block[1:] else last
