"""The routes of users and tokens."""

from typing import Annotated

from fastapi import APIRouter

from unwind_model.hub import IssuedToken, Me, NewToken, NewUser, Tokens, User, Users
from unwind_server.hub.accounts import tokens, users
from unwind_server.hub.api.asking import TheCaller, TheHub, body

router = APIRouter()


@router.get("/me")
def identify(hub: TheHub, caller: TheCaller) -> Me:
    return users.identify(hub, caller)


@router.get("/users")
def list_users(hub: TheHub, caller: TheCaller) -> Users:
    return Users(users=users.list_users(hub, caller))


@router.post("/users", status_code=201)
def create_user(hub: TheHub, caller: TheCaller, new: Annotated[NewUser, body(NewUser, "admin")]) -> User:
    return users.create_user(hub, caller, new)


@router.delete("/users/{user}", status_code=204)
def delete_user(hub: TheHub, caller: TheCaller, user: str) -> None:
    users.delete_user(hub, caller, user)


@router.get("/tokens")
def list_tokens(hub: TheHub, caller: TheCaller) -> Tokens:
    return Tokens(tokens=tokens.list_tokens(hub, caller))


@router.post("/tokens", status_code=201)
def issue_token(
    hub: TheHub, caller: TheCaller, new: Annotated[NewToken, body(NewToken, "read")]
) -> IssuedToken:
    return tokens.issue_token(hub, caller, new)


@router.delete("/tokens/{id}", status_code=204)
def revoke_token(hub: TheHub, caller: TheCaller, id: str) -> None:
    tokens.revoke_token(hub, caller, id)
