"""The stock JavaScript clients, each in a Node process that a test gives commands to."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.support import needs

HERE = Path(__file__).parent


class NodeClient:
    """`client.run(text="Hi")` calls that command of the script, and gives what it returned."""

    def __init__(self, process, package):
        self._process = process
        self.package = package

    def __getattr__(self, name):
        def command(**options):
            print(json.dumps({"name": name, **options}), file=self._process.stdin, flush=True)
            reply = json.loads(self._process.stdout.readline())
            assert "threw" not in reply, reply["threw"]
            return reply["value"]

        return command


@contextmanager
def node_client(script, package):
    node = needs.program("node")
    if not (HERE / "node_modules" / package).exists():
        needs.missing(f"{package} is missing: run `npm install --prefix tests/node`")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([node, HERE / script, package], **pipes) as process:
        try:
            yield NodeClient(process, package)
        finally:
            process.kill()
