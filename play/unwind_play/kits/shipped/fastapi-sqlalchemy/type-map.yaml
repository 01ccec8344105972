# python: the attribute's type. column: SQLAlchemy's. Where they differ from that, sized is the type with a
# length, item the type within a list, and migration the type in a migration, which imports nothing of the app.
# Each type serves SQLite and PostgreSQL alike, so a rescan gives the same on both.
string: {python: str, column: sa.String(), sized: sa.String($length), rescansAs: [string]}
text: {python: str, column: sa.Text(), rescansAs: [text]}
integer: {python: int, column: sa.Integer(), rescansAs: [integer]}
bigint:
  python: int
  # SQLite counts up only a key whose type is INTEGER.
  column: sa.BigInteger().with_variant(sa.Integer(), "sqlite")
  rescansAs: [bigint]
float: {python: float, column: sa.Double(), rescansAs: [float]}
decimal: {python: Decimal, column: sa.Numeric(), rescansAs: [decimal]}
boolean: {python: bool, column: sa.Boolean(), rescansAs: [boolean]}
date: {python: dt.date, column: sa.Date(), rescansAs: [date]}
time: {python: dt.time, column: sa.Time(), rescansAs: [time]}
datetime:
  python: dt.datetime
  column: UtcDateTime()
  migration: sa.DateTime(timezone=True)
  rescansAs: [datetime]
duration: {python: dt.timedelta, column: sa.Interval(), rescansAs: [duration]}
uuid: {python: UUID, column: sa.Uuid(), rescansAs: [uuid]}
objectid: {python: str, column: sa.String(), rescansAs: [string]}
json: &json
  python: Any
  column: JSON
  migration: sa.JSON().with_variant(JSONB(), "postgresql")
  rescansAs: [json]
binary: {python: bytes, column: sa.LargeBinary(), rescansAs: [binary]}
enum:
  python: str
  column: sa.Enum($values, name=$name, native_enum=False, create_constraint=True)
  item: sa.Enum($values, native_enum=False)
  # One whose values are all numbers is stored as an integer.
  rescansAs: [enum, integer]
unknown: *json
list:
  column: sa.ARRAY($item).with_variant(sa.JSON(), "sqlite")
