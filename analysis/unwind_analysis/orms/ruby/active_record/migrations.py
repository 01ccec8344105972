"""Find a project's databases: each from its dumped schema, or else by replaying its migrations in order."""

import posixpath
import re
from collections import defaultdict
from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail.chains import arguments_of, number_of
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Const,
    Frame,
    Library,
    Module,
    Native,
    Scope,
    Value,
)
from unwind_analysis.exchanges.ruby.macros import Declared, run_as, world_of
from unwind_analysis.frameworks.rails.ruby import read_call
from unwind_analysis.languages.ruby import names
from unwind_analysis.languages.ruby.calling import block_of, call_block, find_method
from unwind_analysis.languages.ruby.objects import Instance, Namespace, Nesting, World, existing_singleton
from unwind_analysis.orms.ruby.active_record.naming import inflections_of
from unwind_analysis.orms.ruby.active_record.tables import Database, Table

Tables = dict[str, Table]

_DECLARES = re.compile(rb"ActiveRecord::(Schema|Migration)\b|< *[\w:]*Migration\b")
_SCHEMA = re.compile(r"(.*?)\bdb/(?!data_)(?:\w+_)?schema\.rb")
_MIGRATION = re.compile(r"(.*?)\bdb/(?:post_)?migrate/(?:.*/)?(\d+)_[^/]*\.rb")
# Most migrations of data can be passed over without being parsed.
_CHANGES = re.compile(
    rb"_(table|columns?|index|reference|belongs_to|timestamps|key|enum|attachment|constraint)|_column_"
)
_OWN_TABLES = ("schema_migrations", "ar_internal_metadata")
_UNVERSIONED = 4.2
_LATEST = 8.0
# A schema that names no version of Rails has big keys if it was dumped since Rails 5.1.
_BIG_KEYS_SINCE = 2017_04_27_000000
_ON_TABLE = {
    "column": "add_column",
    "change": "change_column",
    "remove": "remove_columns",
    "rename": "rename_column",
    "change_default": "change_column_default",
    "change_null": "change_column_null",
    "references": "add_reference",
    "remove_references": "remove_reference",
    **{one: f"add_{one}" for one in ("belongs_to", "timestamps", "index", "foreign_key", "attachment")},
    "check_constraint": "add_check_constraint",
    "unique_constraint": "add_unique_constraint",
}


def databases_of(session: Session) -> dict[str, Tables]:
    """Return the tables by the folder of their application. Engines share the database of the folder ""."""
    return session.memo("active record's databases", partial(_read, session), {})


def _read(session: Session) -> dict[str, Tables]:
    memory = session.memory
    paths = memory.matching(_DECLARES)
    files: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
    for found in filter(None, map(_SCHEMA.fullmatch, paths)):
        if found[0].endswith("/schema.rb") or not memory.skim(found[0], _is_of_rails):
            files[found[1]].append((0, found[0]))
    dumped = set(files)
    for found in filter(None, map(_MIGRATION.fullmatch, paths)):
        root = found[1] if memory.is_file(f"{found[1]}config/application.rb") else ""
        is_dumped = {root, found[1]} & dumped or memory.is_file(posixpath.join(root, "db/structure.sql"))
        if not is_dumped and (root or not dumped) and (root == found[1] or _is_engine(session, found[1])):
            files[root].append((int(found[2]), found[0]))
    databases = {}
    for root, ordered in files.items():
        database = Database(session.vm, inflections_of(session))
        for number, path in sorted(ordered):
            if root in dumped and not number:
                _load_schema(session.vm, database, path)
            elif memory.skim(path, _changes_tables):
                _migrate(session.vm, database, path)
        databases[root] = {name: one for name, one in database.tables.items() if name not in _OWN_TABLES}
    return databases


def _is_engine(session: Session, root: str) -> bool:
    """Within an application, the migrations of a folder that is no gem are a sample's or a plugin's."""
    entries = session.memory.entries(root.rstrip("/")) or ()
    return any(one.endswith(".gemspec") for one in entries) or not session.memory.is_file(
        "config/application.rb"
    )


def _is_of_rails(text: bytes) -> bool:
    """Solid Queue, Solid Cache and Solid Cable each have a database of their own."""
    return b'create_table "solid_' in text


def _changes_tables(text: bytes) -> bool:
    return _CHANGES.search(text) is not None


def _apart(vm: Machine, path: str) -> tuple[World, Scope]:
    """Give a file a top level of its own, where it neither loads the project's models nor reopens them."""
    world = World(world_of(vm).layout)
    top = Namespace(world, "")
    scope = Scope(None, Frame(Module(path)))
    scope.slots.update({ir.THIS: Instance(top), names.DEFINEE: top, names.NESTING: Nesting((top,))})
    return world, scope


def _load_schema(vm: Machine, database: Database, path: str) -> None:
    _, scope = _apart(vm, path)
    for statement in (vm.enter(path, ()) or ir.Body(())).statements:
        if isinstance(statement, ir.Call) and ir.called_name(statement) == "define" and statement.arguments:
            written = (one.value if isinstance(one, ir.Pair) else one for one in statement.arguments)
            *options, block = (vm.eval(one, scope) for one in written)
            dumped = number_of(read_call(vm, Arguments(options)).options.get("version")) or 0
            is_versioned = isinstance(statement.callee, ir.Member) and isinstance(
                statement.callee.owner, ir.Call
            )
            database.version = _LATEST if is_versioned or dumped >= _BIG_KEYS_SINCE else _UNVERSIONED
            run_as(vm, _Migration(database, []), block)


def _migrate(vm: Machine, database: Database, path: str) -> None:
    world, scope = _apart(vm, path)
    vm.run_once(vm.enter(path, ()) or ir.Body(()), scope)
    for cls in world.opened[path]:
        if isinstance(base := cls.superclass, Library) and "Migration" in base.path:
            given = arguments_of(base)
            database.version = (given and number_of(given.at(0))) or _UNVERSIONED
            owners: list[Value] = [cls, *filter(None, [existing_singleton(cls)])]
            migration = _Migration(database, owners)
            methods = (find_method(vm, owners, migration, name) for name in ("change", "up"))
            if method := next(filter(None, methods), None):
                vm.call(method)


class _Migration(Native):
    """`self` in a schema or in a migration, whose own methods are those of `owners`."""

    # The evaluator follows such an object's methods and blocks, however much of them is not known.
    is_wiring = True

    def __init__(self, database: Database, owners: list[Value]) -> None:
        super().__init__()
        self._database = database
        self._owners = owners

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name.startswith(("@", "<")) or name in ("send", "public_send"):
            return None
        return find_method(vm, self._owners, self, name) or Builtin(partial(self._call, name))

    def _call(self, name: str, vm: Machine, given: Arguments) -> Value:
        statement = _statement(vm, name, given)
        database, block = self._database, block_of(given)
        table = database.tables.get(statement.first or "")
        match name:
            case "connection":
                return self
            case "table_exists?" | "data_source_exists?" if statement.first:
                return Const(table is not None)
            case "column_exists?" if len(statement.words) > 1:
                return Const(table is not None and statement.words[1] in table.columns)
            case "reversible":
                return call_block(vm, block, _Direction())
            case "revert":
                return NONE
        if table := database.apply(statement):
            call_block(vm, block, _Definition(database, table))
            database.finish(table, statement)
        elif block and not name.endswith("_table"):
            call_block(vm, block)
        return unknown()


class _Direction(Native):
    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return Builtin(lambda vm, given: call_block(vm, block_of(given)) if name == "up" else NONE)


class _Definition(Native):
    """The `t` of `create_table` and `change_table`."""

    def __init__(self, database: Database, table: Table) -> None:
        super().__init__()
        self._database = database
        self._table = table

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return None if name in ("send", "public_send") else Builtin(partial(self._call, name))

    def _call(self, name: str, vm: Machine, given: Arguments) -> Value:
        statement = _statement(vm, _ON_TABLE.get(name, name), given)
        if name in _ON_TABLE or name.startswith(("remove_", "rename_")):
            self._database.change(self._table, statement)
        elif name == "primary_key":
            for column, at in list(statement.named())[:1]:
                options = statement.call.options | {"primary_key": Const(True)}
                key = statement._replace(call=statement.call._replace(options=options))
                self._database.add(self._table, column, at, [name, *statement.words[1:]][-1], key)
        elif not name.endswith(("?", "_constraint")):
            # Any other method is a type, which may be an extension's.
            for column, at in statement.named():
                self._database.add(self._table, column, at, name, statement)
        return unknown()


def _statement(vm: Machine, name: str, given: Arguments) -> Declared:
    at = vm.call_stack[-1].at if vm.call_stack else vm.running[-1][0].node.at
    return Declared(name, read_call(vm, given), at)
