"""The real `inkset desktop` as a child process, for a plain synchronous test to drive.

    with Window("--url", url, "--conversation", id) as window:
        window.send("Hello")
        window.wait_for_status("Completed and saved")
        assert window.answers == ["echo Hello"]

It draws off screen, so it needs no display. Keys and clicks enter Qt where the platform's do: they
go to whatever has the focus or lies under the pointer. window_probe.py is the child's half.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
from types import SimpleNamespace

from tests.support.needs import ROOT
from tests.support.waiting import PATIENCE, wait_until


class Window:
    """A control is named by its accessible name, its object name or its text."""

    def __init__(self, *arguments, display=None):
        self._arguments = list(map(str, arguments))
        self._platform = {"QT_QPA_PLATFORM": "offscreen"}
        if display:
            self._platform = {"QT_QPA_PLATFORM": "xcb", "DISPLAY": display}

    def __enter__(self):
        self._log = tempfile.TemporaryFile("a+")
        ours, theirs = socket.socketpair()
        with ours, theirs:
            ours.settimeout(PATIENCE)
            self._channel = ours.makefile("rw")
            probe = [sys.executable, "-W", "error", "-m", "tests.support.window_probe"]
            self.process = subprocess.Popen(
                [*probe, str(theirs.fileno()), "desktop", *self._arguments],
                cwd=ROOT,
                env=os.environ | self._platform,
                stderr=self._log,
                pass_fds=[theirs.fileno()],
            )
        try:
            self.find("Message")
        except BaseException as error:
            self.__exit__(type(error))
            raise
        return self

    def __exit__(self, failure, *details):
        with self._log, self._channel:
            try:
                self.process.terminate()
                code = self.process.wait(PATIENCE)
            finally:
                self.process.kill()
                self.process.wait()
            print(log := self.log, file=sys.stderr)
        # Qt reports an exception in a slot and goes on, so the log is where it shows.
        assert failure or (code == 0 and "Traceback" not in log), f"Exit code {code}\n{log}"

    @property
    def log(self):
        self._log.seek(0)
        return self._log.read()

    def ask(self, request, *arguments):
        """Call a method of the probe, on the window's thread."""
        print(json.dumps([request, *arguments]), file=self._channel, flush=True)
        line = self._channel.readline()
        assert line, f"The window has gone.\n{self.log}"
        reply = json.loads(line)
        assert "error" not in reply, reply["error"]
        return reply["value"]

    # What it shows

    def controls(self, name=None):
        """Those on show, in the order of the screen: each has `text`, `enabled`, `x`, `y`, …"""
        return [SimpleNamespace(**control) for control in self.ask("controls", name)]

    def find(self, name, index=-1):
        """A control, by default the last of its name, once it is on show."""
        return self.wait(lambda: (self.controls(name)[index:] or [None])[0])

    def texts(self, name):
        return [control.text for control in self.controls(name)]

    @property
    def text(self):
        return "\n".join(filter(None, self.texts(None)))

    @property
    def status(self):
        return self.find("status").text

    @property
    def prompts(self):
        return self.texts("prompt")

    @property
    def answers(self):
        """The text parts, as they are drawn."""
        return self.texts("text")

    @property
    def conversation(self):
        return self.find("Conversation id").text

    @property
    def clipboard(self):
        return self.ask("clipboard")

    def wait(self, condition):
        try:
            return wait_until(condition)
        except AssertionError as error:
            error.add_note(f"The window shows:\n{self.text[-3000:]}")
            raise

    def wait_for(self, text):
        self.wait(lambda: text in self.text)

    def wait_for_status(self, start):
        """Returns once the turns have been drawn as far as the status, too."""
        self.wait(lambda: self.status.startswith(start))
        self.ask("settle")

    def screenshot(self, path):
        self.ask("screenshot", str(path))

    # What its user does

    def click(self, name, index=-1, *, button="left"):
        """Once the control is on show and enabled, scroll to it and click it."""
        self.wait(lambda: self.ask("click", name, index, button))

    def type(self, text):
        self.ask("type", text)

    def press(self, *keys):
        """Such as "Return" or "Ctrl+N"."""
        for key in keys:
            self.ask("press", key)

    def fill(self, name, text):
        self.click(name)
        self.press("Ctrl+A", "Backspace")
        self.type(text)

    def send(self, text):
        self.click("Message")
        self.type(text)
        self.press("Return")
        self.wait(lambda: text in self.prompts)

    def choose(self, item):
        """From the window's menu."""
        self.click("Menu")
        self.click(item)
