"""The command that opens the window."""

from importlib.util import find_spec

from inkset.cli.connecting import OwnClient, connected
from inkset.cli.options import BackendOptions, ClientOptions
from inkset.conversation.errors import InksetError, missing_extra


def desktop(*, client: ClientOptions | None = None, backend: BackendOptions | None = None) -> None:
    """Chat in a window."""
    if not (find_spec("PySide6") and find_spec("qasync")):
        raise missing_extra("The window", "desktop")
    try:
        from inkset.desktop.application import Application
    except ImportError as error:
        message = f"Qt can't be loaded: {error}. docs/desktop.md lists the packages that it needs."
        raise InksetError("missing_library", message) from error

    application = Application()  # first: without a display, no backend need be started
    with connected(client, backend) as (http, conversation):

        async def chat() -> None:
            async with http:
                await http.health()
                own = isinstance(http, OwnClient)
                await application.show(http, http.url, conversation, own_backend=own)

        application.run(chat())
