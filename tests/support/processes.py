"""The real `inkset` command, as a child process."""

import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import urllib.request
from contextlib import suppress

from tests.support.waiting import PATIENCE, wait_until

INKSET = [sys.executable, "-m", "inkset"]


def inkset(*arguments, **options):
    """Run a command to its end."""
    command = [*INKSET, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, timeout=2 * PATIENCE, **options)


def add_token(store, *arguments):
    made = inkset("token", "add", *arguments, "--store", store)
    assert made.returncode == 0, made.stderr
    return made.stdout.decode().strip()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    """`inkset serve`, or another command that listens. It comes back on the same port."""

    def __init__(self, *arguments, command="serve", **options):
        self._command = [*INKSET, command, *map(str, arguments)]
        self._options = options
        self._log = tempfile.NamedTemporaryFile("a")  # noqa: SIM115
        self._groups = []
        self.port = 0

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        for group in self._groups:
            with suppress(ProcessLookupError):
                os.killpg(group, signal.SIGKILL)
        self.process.wait()
        self._log.close()

    @property
    def url(self):
        return f"http://localhost:{self.port}"

    @property
    def log(self):
        with open(self._log.name) as log:
            return log.read()

    def start(self):
        assert self.try_start(), self.log

    def try_start(self):
        """Whether it came up."""
        earlier = os.path.getsize(self._log.name)
        self.process = subprocess.Popen(
            [*self._command, "--port", str(self.port)],
            stdout=self._log,
            stderr=self._log,
            start_new_session=True,
            **self._options,
        )
        self._groups.append(self.process.pid)

        def announcement():
            with open(self._log.name, "rb") as log:
                log.seek(earlier)
                return re.search(rb"is at http://[^:]+:(\d+)", log.read())

        wait_until(lambda: self.process.poll() is not None or announcement())
        if self.process.poll() is not None:
            return False
        self.port = int(announcement()[1])
        with suppress(urllib.error.HTTPError):
            urllib.request.urlopen(f"{self.url}/api/health", timeout=PATIENCE).close()
        return True

    def kill(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        return self.process.wait(PATIENCE)
