lineLength: 88
pythonVersion: "3.11"
port: 8000

errors:
  validationStatus: 422
  conflictStatus: 409
  schema:
    type: object
    required: [error]
    properties:
      error:
        type: object
        required: [code, message, details]
        properties:
          code: {type: string}
          message: {type: string}
          details: {}

dependencies:
  alembic: ">=1.20,<2"
  fastapi: ">=0.168,<1"
  pydantic[email]: ">=2.14,<3"
  python-multipart: ">=0.0.37"
  sqlalchemy: ">=2.1,<3"
  uvicorn: ">=0.58"

devDependencies:
  httpx2: ""
  hypothesis: ">=6.177,<7"
  jsonschema-rs: ">=0.60"
  mypy: ""
  pytest: ""
  ruff: ""
  schemathesis: ">=4.32,<5"

# A file gets the import of each of these names that it uses.
imports:
  math: import math
  re: import re
  dt: import datetime as dt
  sa: import sqlalchemy as sa
  Decimal: from decimal import Decimal
  NoneType: from types import NoneType
  Annotated: from typing import Annotated
  Any: from typing import Any
  Literal: from typing import Literal
  UUID: from uuid import UUID
  uuid4: from uuid import uuid4
  op: from alembic import op
  APIRouter: from fastapi import APIRouter
  Body: from fastapi import Body
  Cookie: from fastapi import Cookie
  Depends: from fastapi import Depends
  Form: from fastapi import Form
  Header: from fastapi import Header
  Path: from fastapi import Path
  Query: from fastapi import Query
  Request: from fastapi import Request
  Response: from fastapi import Response
  UploadFile: from fastapi import UploadFile
  HTMLResponse: from fastapi.responses import HTMLResponse
  JSONResponse: from fastapi.responses import JSONResponse
  PlainTextResponse: from fastapi.responses import PlainTextResponse
  AnyUrl: from pydantic import AnyUrl
  ConfigDict: from pydantic import ConfigDict
  EmailStr: from pydantic import EmailStr
  Field: from pydantic import Field
  JSONB: from sqlalchemy.dialects.postgresql import JSONB
  Mapped: from sqlalchemy.orm import Mapped
  Session: from sqlalchemy.orm import Session
  mapped_column: from sqlalchemy.orm import mapped_column
  convert: from app import convert
  guards: from app import guards
  models: from app import models
  schemas: from app import schemas
  services: from app import services
  Caller: from app.auth import Caller
  CurrentCaller: from app.auth import CurrentCaller
  Guard: from app.auth import Guard
  JSON: from app.database import JSON
  Base: from app.database import Base
  UtcDateTime: from app.database import UtcDateTime
  now: from app.database import now
  FAILURE: from app.errors import FAILURE
  ApiError: from app.errors import ApiError
  Repository: from app.repository import Repository
  equals_if_given: from app.repository import equals_if_given
  Db: from app.store import Db
  Store: from app.store import Store
  EVERY_METHOD: from app.validation import EVERY_METHOD
  AnyForm: from app.validation import AnyForm
  Omittable: from app.validation import Omittable
  Schema: from app.validation import Schema
