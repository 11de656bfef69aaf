"""The commands that work on a store, with or without a backend running on it."""

import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import cyclopts

from inkset.cli.apps import build_app, personal_store
from inkset.cli.options import BackendOptions, with_environment
from inkset.conversation.errors import InksetError

if TYPE_CHECKING:
    from inkset.store.database import Connection

token = cyclopts.App(name="token")
store = cyclopts.App(name="store")
StoreOption = Annotated[
    str | None, cyclopts.Parameter(help="A SQLite file or a postgresql:// URL.")
]
AppOption = Annotated[str | None, cyclopts.Parameter(help="The app whose store is meant.")]


@token.command
def add(
    name: str,
    /,
    *,
    adopt: Annotated[bool, cyclopts.Parameter(negative=())] = False,
    store: StoreOption = None,
    app: AppOption = None,
) -> None:
    """Make a token, and print it once. From then on, every request needs one.

    Args:
        name: The user whose token it is.
        adopt: Give this user the conversations from before there were users.
    """
    from inkset.store import tokens

    with _writing(store, app, create=True) as db:
        made = tokens.add(db, name, adopt=adopt)
    print(made)


@token.command
def revoke(name: str, /, *, store: StoreOption = None, app: AppOption = None) -> None:
    """Revoke all of a user's tokens. Their conversations are kept."""
    from inkset.store import tokens

    with _writing(store, app) as db:
        count = tokens.revoke(db, name)
    print(f"Revoked {count} of {name}'s tokens.")


@token.command(name="list")
def list_tokens(*, store: StoreOption = None, app: AppOption = None) -> None:
    """Each token's user, and when it was made."""
    from inkset.store import tokens

    with _writing(store, app) as db:
        for name, created in tokens.listing(db):
            print(f"{datetime.fromtimestamp(created):%Y-%m-%d %H:%M}  {name}")


@store.command
def copy(source: str, target: str, /) -> None:
    """Copy a store, even one in use, into a new file or an empty PostgreSQL database."""
    from inkset.store.copying import copy_store

    copied = copy_store(source, target)
    print(f"Copied {copied.conversations:,} conversations with {copied.turns:,} turns.")


@contextmanager
def _writing(store: str | None, app: str | None, *, create: bool = False) -> Iterator["Connection"]:
    from inkset.store.sqlite import Sqlite
    from inkset.store.store import database_at

    given = BackendOptions(store=store, app=app)
    options = with_environment(given)
    location = build_app(given).location if options.app else options.store or personal_store()
    with closing(database_at(location)) as database:
        if isinstance(database, Sqlite) and not (create or os.path.isfile(database.description)):
            message = f"There is no store at {database.description}."
            raise InksetError("not_found", f"{message} Pass the server's --app or --store.")
        db = database.open()
        print(f"Store: {database.description}", file=sys.stderr)
        with db.transaction("durable"):
            yield db
