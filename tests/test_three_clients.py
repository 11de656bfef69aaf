"""One conversation, live in a terminal, a browser and a window at once."""

import re

from playwright.sync_api import expect

from tests.support.browser import SAVED, Reader, chromium
from tests.support.chats import fetch
from tests.support.needs import ROOT
from tests.support.processes import Server
from tests.support.terminal import Terminal
from tests.support.waiting import wait_until
from tests.support.window import Window


def test_any_client_sends_or_stops_and_all_come_back_after_a_restart(store):
    with (
        Server("tests.support.slow_app:app", "--store", store, cwd=ROOT) as server,
        Terminal("chat", "--url", server.url, columns=100) as terminal,
        Window("--url", server.url, "--conversation", terminal.conversation) as window,
        chromium() as browser,
    ):
        address = re.search(r"http://\S+", terminal.text)[0]
        page = Reader(browser.new_context(), address)

        def all_show(status, words, times=1):
            terminal.see(status, times)
            window.wait_for_status(status)
            expect(page.status).to_contain_text(status)
            saved = fetch(server.url, "GET", f"/api/conversations/{window.conversation}").json()
            text = saved["turns"][-1]["answer"]["parts"][0]["text"].strip()
            assert words in text
            expect(page.answers.last).to_have_text(text)
            assert window.answers[-1].strip() == text
            return text

        terminal.see("Ask anything")
        terminal.enter("one")
        all_show(SAVED, "None []")

        window.send("count")
        expect(page.answers.last).to_contain_text("3 3 3")
        page.button("Stop").click()
        stopped = all_show("Stopped and saved", "3 3 3")
        assert " ".join(terminal.text.split()).count(stopped) == 1

        page.send("count")
        window.wait(lambda: len(window.answers) == 3 and "9 9 9" in window.answers[-1])
        server.kill()
        window.wait_for_status("Reconnecting; completion unconfirmed")
        wait_until(lambda: "unconfirmed" in terminal.screen)
        server.start()
        failed = all_show("Failed", "9 9 9")
        assert failed in " ".join(terminal.text.split()).partition("Stopped and saved")[2]

        page.send("count")
        window.wait(lambda: len(window.answers) == 4)
        terminal.press("ctrl+c")
        all_show("Stopped and saved", "0", times=2)

        window.send("two")
        all_show(SAVED, "['one'] ['one', 'count', 'count']", times=2)
        assert "Nothing answers" not in window.text
        assert page.errors == []
