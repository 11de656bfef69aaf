"""What can stand between a browser and the server: a cable to pull, and a real nginx."""

import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

from tests.support.needs import ROOT, program
from tests.support.processes import free_port
from tests.support.waiting import wait_until


class Cable:
    """Forwards TCP to `url` while it is `plugged`, and counts what the server sends."""

    def __init__(self, url):
        self.plugged = True
        self.deaf = False  # what the server sends is lost
        self.received = 0
        self._server = ("127.0.0.1", urlsplit(url).port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = []
        self.url = f"http://localhost:{self._listener.getsockname()[1]}"

    def __enter__(self):
        self._accepting = threading.Thread(target=self._accept)
        self._accepting.start()
        return self

    def __exit__(self, *exception):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self._accepting.join()
        self.pull()

    def pull(self):
        self.plugged = False
        while self._sockets:
            with suppress(OSError), self._sockets.pop() as end:
                end.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                if not self.plugged:
                    near.close()
                    continue
                far = socket.create_connection(self._server)
                self._sockets += [near, far]
                for ends in ((near, far, False), (far, near, True)):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, target, downward):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                self.received += downward * len(data)
                if not (downward and self.deaf):
                    target.sendall(data)
            target.shutdown(socket.SHUT_WR)


_NGINX = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
  access_log off;
  client_body_temp_path t; proxy_temp_path t;
  fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
  {server}
}}
"""
_CERTIFICATE = (
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    " -addext subjectAltName=DNS:localhost -out chat.pem -keyout chat.key"
)


@contextmanager
def nginx(url, folder, path="/"):
    """Serves `url` as docs/deploying.md says to, under a path that the server is never told of.

    Its self-signed certificate is chat.pem in `folder`.
    """
    port, openssl = free_port(), program("openssl")
    subprocess.run([openssl, *_CERTIFICATE.split()], cwd=folder, check=True, capture_output=True)
    server = (ROOT / "docs" / "deploying.md").read_text().split("```nginx")[1].split("```")[0]
    for documented, ours in {
        "listen 443": f"listen 127.0.0.1:{port}",
        "/etc/ssl": str(folder),
        "location / ": f"location {path} ",
        ":5088": f":{urlsplit(url).port}{'' if path == '/' else '/'}",
    }.items():
        assert documented in server
        server = server.replace(documented, ours)
    (folder / "nginx.conf").write_text(_NGINX.format(server=server))
    options = ["-p", folder, "-c", "nginx.conf", "-e", "stderr"]

    def listening():
        assert process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([program("nginx", "/usr/sbin/nginx"), *options]) as process:
        try:
            wait_until(listening)
            yield f"https://localhost:{port}{path}"
        finally:
            process.kill()
