"""The tables that libraries' base classes name, and the columns that they add."""

import re
from functools import partial
from typing import Any

from unwind_analysis import ir
from unwind_analysis.evaluate.values import Library, Value
from unwind_analysis.shapes.entities import Column
from unwind_model.spec import FieldType

_USER = r"\.SQLAlchemyBaseUserTable(UUID)?$"
_ACCOUNT = r"\.SQLAlchemyBaseOAuthAccountTable(UUID)?$"
_ACCESS_TOKEN = r"\.SQLAlchemyBaseAccessTokenTable(UUID)?$"
_DANCE = r"^flask_dance\..*\.OAuthConsumerMixin$"
_TABLES = {_USER: "user", _ACCOUNT: "oauth_account", _ACCESS_TOKEN: "accesstoken", _DANCE: "flask_dance_{}"}


def _columns(names: str, kind: FieldType, length: int | None = None, **more: Any) -> list[partial[Column]]:
    return [partial(Column, name=n, column=n, type=kind, max_length=length, **more) for n in names.split()]


_optional = partial(_columns, is_nullable=True)
_COLUMNS = {
    r"SQLAlchemyBase(User|OAuthAccount)TableUUID$|^advanced_alchemy\..*\.UUID\w*Base$": _columns(
        "id", "uuid", is_primary=True, generator="uuid"
    ),
    r"^advanced_alchemy\..*\.(BigInt|Identity)\w*Base$": _columns("id", "bigint", is_primary=True),
    r"^advanced_alchemy\..*\.UUID\w*Base$": _optional("sa_orm_sentinel", "integer"),
    r"^advanced_alchemy\..*Audit(Base|Columns)$": [
        *_columns("created_at", "datetime", generator="now"),
        *_columns("updated_at", "datetime", generator="updated"),
    ],
    r"^advanced_alchemy\..*\.SlugKey$": _columns("slug", "string", 100),
    _USER: [
        *_columns("email", "string", 320, is_unique=True),
        *_columns("hashed_password", "string", 1024),
        *_columns("is_active is_superuser is_verified", "boolean"),
    ],
    _ACCOUNT: [
        *_columns("oauth_name", "string", 100),
        *_columns("access_token", "string", 1024),
        *_optional("expires_at", "integer"),
        *_optional("refresh_token", "string", 1024),
        *_columns("account_id account_email", "string", 320),
    ],
    _ACCESS_TOKEN: [
        *_columns("token", "string", 43, is_primary=True),
        *_columns("created_at", "datetime", generator="now"),
    ],
    r"SQLAlchemyBase(AccessToken|OAuthAccount)TableUUID$": _columns("user_id", "uuid", references="user"),
    _DANCE: [
        *_columns("id", "integer", is_primary=True),
        *_columns("provider", "string", 50),
        *_columns("created_at", "datetime", generator="now"),
        *_columns("token", "json"),
    ],
    r"^authlib\..*\.OAuth2ClientMixin$": [
        *_optional("client_id", "string", 48),
        *_optional("client_secret", "string", 120),
        *_columns("client_id_issued_at client_secret_expires_at", "integer"),
        *_optional("client_metadata", "text"),
    ],
    r"^authlib\..*\.OAuth2AuthorizationCodeMixin$": [
        *_columns("code", "string", 120, is_unique=True),
        *_optional("client_id code_challenge_method", "string", 48),
        *_optional("redirect_uri response_type scope nonce code_challenge", "text"),
        *_optional("auth_time", "integer"),
    ],
    r"^authlib\..*\.OAuth2TokenMixin$": [
        *_optional("client_id", "string", 48),
        *_optional("token_type", "string", 40),
        *_columns("access_token", "string", 255, is_unique=True),
        *_optional("refresh_token", "string", 255),
        *_optional("scope", "text"),
        *_columns("issued_at access_token_revoked_at refresh_token_revoked_at expires_in", "integer"),
    ],
    r"^flask_appbuilder\..*\.AuditMixin$": [
        *_columns("created_on", "datetime", generator="now"),
        *_columns("changed_on", "datetime", generator="updated"),
        *_columns("created_by_fk changed_by_fk", "integer", references="ab_user"),
    ],
    r"^sqlalchemy_utils\.(models\.)?Timestamp$": [
        *_columns("created", "datetime", generator="now"),
        *_columns("updated", "datetime", generator="updated"),
    ],
}


def library_columns(base: Library, at: ir.Site) -> list[Column]:
    return [
        one(at=at) for pattern, added in _COLUMNS.items() if re.search(pattern, base.path) for one in added
    ]


def library_table(line: list[Value], class_name: str) -> str | None:
    paths = (one.path for one in line if isinstance(one, Library))
    found = (name for path in paths for pattern, name in _TABLES.items() if re.search(pattern, path))
    return next(found, "").format(class_name.lower()) or None
