"""The columns that libraries' base classes add."""

import re
from functools import partial

from unwind_analysis import ir
from unwind_analysis.evaluate.values import Library
from unwind_analysis.orms.python.sqlalchemy.columns import Field
from unwind_analysis.shapes.entities import Column


def library_fields(base: Library, at: ir.Site) -> list[Field]:
    def column(name: str) -> partial[Column]:
        return partial(Column, name=name, column=name, at=at)

    flags = [column(name)(type="boolean") for name in ("is_active", "is_superuser", "is_verified")]
    by_pattern = {
        r"SQLAlchemyBaseUserTableUUID$|^advanced_alchemy\..*\.UUID\w*Base$": [
            column("id")(type="uuid", is_primary=True, generator="uuid")
        ],
        r"^advanced_alchemy\..*\.(BigInt|Identity)\w*Base$": [column("id")(type="bigint", is_primary=True)],
        r"^advanced_alchemy\..*\.UUID\w*Base$": [column("sa_orm_sentinel")(type="integer", is_nullable=True)],
        r"^advanced_alchemy\..*Audit(Base|Columns)$": [
            column("created_at")(type="datetime", generator="now"),
            column("updated_at")(type="datetime", generator="updated"),
        ],
        r"SQLAlchemyBaseUserTable(UUID)?$": [
            column("email")(type="string", is_unique=True, max_length=320),
            column("hashed_password")(type="string", max_length=1024),
            *flags,
        ],
        r"^sqlalchemy_utils\.(models\.)?Timestamp$": [
            column("created")(type="datetime", generator="now"),
            column("updated")(type="datetime", generator="updated"),
        ],
    }
    return [
        Field(one) for pattern, added in by_pattern.items() if re.search(pattern, base.path) for one in added
    ]
