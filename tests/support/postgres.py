"""A PostgreSQL server of the tests' own."""

import glob
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg

from inkset import new_id
from tests.support import needs
from tests.support.processes import free_port


class PostgresServer:
    def __enter__(self):
        debian = sorted(glob.glob("/usr/lib/postgresql/*/bin/initdb"))
        self._programs = Path(needs.program(*debian[-1:], "initdb")).resolve().parent
        self._folder = tempfile.mkdtemp()
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self.user:
            shutil.chown(self._folder, self.user)
        self._url = f"postgresql://inkset@127.0.0.1:{free_port()}"
        self._run("initdb", "--no-sync", "-A", "trust", "-U", "inkset", "-E", "UTF8")
        self.start()
        return self

    def __exit__(self, *exception):
        self.crash()
        shutil.rmtree(self._folder)

    @property
    def pid(self):
        return int(Path(self._folder, "data", "postmaster.pid").read_text().split()[0])

    def start(self):
        port = self._url.rpartition(":")[2]
        options = f"-p {port} -h 127.0.0.1 -k {self._folder}"
        self._run("pg_ctl", "start", "-w", "-l", f"{self._folder}/log", "-o", options)

    def crash(self):
        self._run("pg_ctl", "stop", "-m", "immediate")

    def new_database(self):
        """The URL of an empty database."""
        name = f"test_{new_id()}"
        with psycopg.connect(f"{self._url}/postgres", autocommit=True) as db:
            db.execute(f"CREATE DATABASE {name}")
        return f"{self._url}/{name}"

    def _run(self, program, *arguments):
        command = [self._programs / program, *arguments, "-D", f"{self._folder}/data"]
        subprocess.run(command, check=True, capture_output=True, user=self.user, cwd=self._folder)
