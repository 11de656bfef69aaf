"""The system's Chromium under Playwright, and the page as a reader uses it."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.needs import program
from tests.support.waiting import PATIENCE, wait_until

ARGUMENTS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
SAVED = "Completed and saved"
expect.set_options(timeout=PATIENCE * 1000)


@contextmanager
def chromium(*arguments):
    """A browser. While it is open its thread has a running event loop, so no async test can run:
    a fixture that holds one must not outlive its module."""
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=[*ARGUMENTS, *arguments])
        try:
            yield browser
        finally:
            browser.close()


class Reader:
    """One tab. `errors` has its uncaught exceptions and what its security policy refused."""

    def __init__(self, context, url):
        self.page = page = context.new_page()
        self.errors = []
        page.set_default_timeout(PATIENCE * 1000)
        page.on("pageerror", lambda error: self.errors.append(error.stack or error.message))
        page.on("console", self._on_console)
        self.draft = page.get_by_label("Message", exact=True)
        self.status = page.locator("#status")
        self.problem = page.locator("#problem")
        self.turns = page.locator("#turns article")
        self.prompts = self.turns.locator(".said p")
        self.answers = self.turns.locator("[id$=-parts]")
        page.goto(url)

    def send(self, text):
        self.draft.fill(text)
        self.draft.press("Enter")

    def ask(self, text, outcome=SAVED):
        """Send a prompt, and give its answer once it has ended."""
        expect(self.status).not_to_have_text("Connecting")
        self.send(text)
        expect(self.prompts.last).to_have_text(text)
        self.sees(outcome)
        return self.answers.last

    def sees(self, status):
        expect(self.status).to_have_text(status)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def copied(self, button):
        """What a copy button puts on the clipboard."""
        button.click()
        expect(button).to_contain_class("copied")
        return self.page.evaluate("navigator.clipboard.readText()")

    def downloaded(self, link):
        """The name and the bytes of the file that a click saves."""
        with self.page.expect_download() as download:
            link.click()
        return download.value.suggested_filename, download.value.path().read_bytes()

    def until(self, expression):
        """Wait for JavaScript to be true. Playwright's own way needs `eval`, which is refused."""
        return wait_until(lambda: self.page.evaluate(expression))

    def _on_console(self, message):
        if "Content Security Policy" in message.text:
            self.errors.append(message.text)
