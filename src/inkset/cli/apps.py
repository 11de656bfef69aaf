"""The app that a set of options describes."""

import importlib.util
import logging
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from inkset.cli.options import BackendOptions, with_environment
from inkset.conversation.errors import InksetError

if TYPE_CHECKING:
    from inkset.server.app import App

_MODEL_OPTIONS = (
    "model",
    "base_url",
    "instructions",
    "temperature",
    "max_tokens",
    "context_window",
    "mcp",
)


def personal_store() -> str:
    from platformdirs import user_data_path

    return str(user_data_path("inkset", appauthor=False) / "conversations.db")


def build_app(given: BackendOptions) -> "App":
    from inkset.agents.assistant import Assistant
    from inkset.server.app import App

    options = with_environment(given)
    if options.app is None:
        settings = {name: getattr(options, name) for name in _MODEL_OPTIONS}
        return App(Assistant(**settings), store=options.store or personal_store())
    for name in _MODEL_OPTIONS:
        if name != "model" and getattr(given, name) is not None:
            option = "--" + name.replace("_", "-")
            message = f"{option} is for the built-in assistant. Set it in {options.app} instead."
            raise InksetError("bad_request", message)
    if given.model:
        os.environ["INKSET_MODEL"] = given.model  # which an `Assistant()` with no model takes
    app = _load(options.app)
    app.store = given.store or app.store
    return app


def start_logging(level: int) -> None:
    """Ours at `level`, and other libraries' warnings, unless the user's app has said otherwise."""
    logging.basicConfig(format="%(message)s")
    ours = logging.getLogger("inkset")
    ours.setLevel(ours.level or level)


def _load(target: str) -> "App":
    from inkset.server.app import App

    source, _, name = target.rpartition(":")
    if not source or not name.isidentifier():
        source, name = target, ""
    names = vars(_import_file(source) if source.endswith(".py") else _import_module(source))
    apps = {key: value for key, value in names.items() if isinstance(value, App)}
    name = name or (next(iter(apps)) if len(apps) == 1 else "app")
    if name not in apps:
        message = f"{source} has no App named {name}. Add one, as in: {name} = App(Assistant())"
        raise InksetError("bad_request", message)
    return apps[name]


def _import_file(source: str) -> ModuleType:
    path = Path(source).resolve()
    # Under its own name, a file such as `code.py` would take the place of a library.
    spec = importlib.util.spec_from_file_location("inkset_app", path)
    if not (path.is_file() and spec and spec.loader):
        raise InksetError("bad_request", f"There is no file {source}.")
    sys.path.insert(0, str(path.parent))
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _import_module(source: str) -> ModuleType:
    sys.path.insert(0, os.getcwd())
    try:
        return importlib.import_module(source)
    except ModuleNotFoundError as error:
        if not f"{source}.".startswith(f"{error.name}."):
            raise
        message = f"There is no module {source}. An app is FILE.py or MODULE:NAME."
        raise InksetError("bad_request", message) from None
