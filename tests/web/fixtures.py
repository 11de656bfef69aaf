"""A browser for each module, and tabs in it that must end without an error."""

import pytest

from tests.support.browser import Reader, chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, serve):
    """`visit(url)` opens a tab. Tabs share a profile, unless one is given options of its own."""
    contexts, readers = {}, []

    def visit(url, **options):
        key = repr(options)
        if key not in contexts:
            clipboard = ["clipboard-read", "clipboard-write"]
            contexts[key] = browser.new_context(permissions=clipboard, **options)
        readers.append(Reader(contexts[key], url))
        return readers[-1]

    yield visit
    for context in contexts.values():
        context.close()
    assert [error for reader in readers for error in reader.errors] == []


@pytest.fixture
def chat(visit, serve):
    """`chat(agent, **options)`: a tab on a new app."""
    return lambda agent, **options: visit(serve(agent, **options))
