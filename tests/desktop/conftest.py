from contextlib import ExitStack

import pytest

from inkset import Limits
from tests.support.window import Window


@pytest.fixture
def open_window(serve):
    """`open_window(agent, *arguments)`: the real command, on a backend whose `url` it has."""
    with ExitStack() as stack:

        def open_window(agent, *arguments, **options):
            url = (
                agent if isinstance(agent, str) else serve(agent, limits=Limits(shutdown_seconds=0))
            )
            window = stack.enter_context(Window("--url", url, *arguments, **options))
            window.url = url
            return window

        yield open_window
