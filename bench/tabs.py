"""A tab of one size in a Chromium that can reach only this machine, and the CPU that it uses."""

from collections.abc import Iterator
from contextlib import contextmanager

from tests.support import browser

VIEWPORT = {"width": 1280, "height": 800}


def chromium():
    only_here = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    return browser.chromium(only_here, "--no-proxy-server")


class Tab:
    def __init__(self, page) -> None:
        self.page = page
        self._devtools = page.context.new_cdp_session(page)
        self._devtools.send("Performance.enable")

    def main_thread_seconds(self) -> float:
        """CPU time, for script, style, layout and paint."""
        metrics = self._devtools.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")

    def browser_seconds(self) -> float:
        """CPU time of all of Chromium's processes, which here also do the work of a GPU."""
        devtools = self.page.context.browser.new_browser_cdp_session()
        processes = devtools.send("SystemInfo.getProcessInfo")["processInfo"]
        devtools.detach()
        return sum(process["cpuTime"] for process in processes)


@contextmanager
def new_tab(browser) -> Iterator[Tab]:
    """With an empty cache."""
    with browser.new_context(viewport=VIEWPORT) as context:
        context.set_default_timeout(120_000)
        yield Tab(context.new_page())
