"""Keep a table's CHECK constraints while its DDL is replayed."""

import re
from typing import NamedTuple

from sqlglot import exp

from unwind_analysis import ir
from unwind_analysis.domain.sql_scripts import Statement
from unwind_analysis.shapes.entities import Check

_KEYWORD = re.compile(rb"(?i)\bCHECK\s*\(")
# The rows that are there need not pass such a one.
_UNENFORCED = re.compile(rb"(?i)\bNOT\s+(VALID|ENFORCED)\b|\bWITH\s+NOCHECK\b")
_MADE_UP_NAME = re.compile(r"(?i)_check\d*$|_chk_\d+$")


class _Kept(NamedTuple):
    condition: exp.Expr
    at: ir.Site
    name: str | None
    # What PostgreSQL calls it if it has no name.
    default_name: str


class Checks:
    def __init__(self) -> None:
        self._kept: list[_Kept] = []

    def listed(self) -> tuple[Check, ...]:
        return tuple(Check(_spelled(one.condition), one.at, one.name) for one in self._kept)

    def add(self, table: str, part: exp.Expr, path: str, statement: Statement) -> None:
        """Take in those that a part of a statement declares."""
        for rule in part.find_all(exp.CheckColumnConstraint, exp.Check, bfs=False):
            offsets = [statement.start + one.start() for one in _KEYWORD.finditer(statement.source)]
            if not offsets or _UNENFORCED.search(statement.source):
                return
            sites = [ir.Site(path, ir.BY_OFFSET, one) for one in offsets]
            at = next((one for one in sites if all(one != kept.at for kept in self._kept)), sites[-1])
            holder, columns = rule.find_ancestor(exp.Constraint, exp.ColumnConstraint), _columns(rule)
            default_name = "_".join([table, *(columns if len(columns) == 1 else ()), "check"]).lower()
            self._kept.append(_Kept(rule.this, at, (holder and holder.name) or None, default_name))

    def alter(self, action: exp.Expr) -> None:
        if isinstance(action, exp.RenameColumn):
            for column in (own for one in self._kept for own in one.condition.find_all(exp.Column)):
                if column.name.lower() == action.this.name.lower():
                    column.set("this", action.args["to"].this.copy())
        elif isinstance(action, exp.Drop):
            for name in (one.name.lower() for one in action.find_all(exp.Identifier)):
                self._drop(name, is_column=action.args.get("kind") == "COLUMN")

    def _drop(self, name: str, *, is_column: bool) -> None:
        if is_column:
            self._kept = [one for one in self._kept if name not in _columns(one.condition)]
            return
        left = [one for one in self._kept if (one.name or one.default_name).lower() != name]
        # Which one the database gave this name is not known, so none without a name is relied on.
        is_unsure = len(left) == len(self._kept) and _MADE_UP_NAME.search(name)
        self._kept = [one for one in left if one.name or not is_unsure]


def _columns(node: exp.Expr) -> set[str]:
    return {one.name.lower() for one in node.find_all(exp.Column)}


def _spelled(condition: exp.Expr) -> str:
    """MySQL's `LENGTH` counts bytes."""

    def exact(node: exp.Expr) -> exp.Expr:
        is_of_bytes = isinstance(node, exp.Length) and node.args.get("binary")
        return exp.Anonymous(this="OCTET_LENGTH", expressions=[node.this]) if is_of_bytes else node

    return condition.transform(exact).sql("postgres")
