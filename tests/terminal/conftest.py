from contextlib import ExitStack

import pytest

from inkset import Limits
from tests.support.terminal import Terminal


@pytest.fixture
def backend(serve):
    """`backend(agent)` gives a URL. It does not wait for an answer that a test has left open."""
    return lambda agent: serve(agent, limits=Limits(shutdown_seconds=0))


@pytest.fixture
def chat(backend, tmp_path):
    """`chat(agent or URL, *arguments)` gives `inkset chat`, ready for keys. Its `url` is set."""
    with ExitStack() as stack:

        def chat(agent, *arguments, **options):
            url = agent if isinstance(agent, str) else backend(agent)
            terminal = Terminal("chat", "--url", url, *arguments, cwd=tmp_path, **options)
            stack.enter_context(terminal).url = url
            terminal.see("┃")
            return terminal

        yield chat
