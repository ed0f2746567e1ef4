"""A Postgres of the tests' own, on loopback and in a temporary folder. The machine's cluster is never touched."""

import importlib.util
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

PASSWORD = "a-password-for-these-tests"


def programs():
    """The folder of Postgres's programs. Debian keeps them off PATH."""
    if found := shutil.which("initdb"):
        return Path(found).resolve().parent
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    return found[-1].parent if found else None


def missing():
    if not importlib.util.find_spec("procrastinate"):
        return "needs the team extra"
    return None if programs() else "Postgres is not installed"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


class Cluster:
    def __init__(self, fsync=False):
        """Without `fsync` it outlives any death of its processes, though not one of the machine."""
        self.port = free_port()
        self._fsync = "on" if fsync else "off"
        self._user = {"user": "nobody"} if os.geteuid() == 0 else {}  # Postgres refuses root

    def __enter__(self):
        assert programs(), "Postgres is not installed"
        self._folder = Path(tempfile.mkdtemp(prefix="codefix-postgres-"))
        (self._folder / "password").write_text(PASSWORD)
        if self._user:
            for path in (self._folder, self._folder / "password"):
                shutil.chown(path, "nobody")
        options = ["--username=codefix", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--no-sync"]
        self._run("initdb", "--pgdata=data", "--locale=C", *options)
        self.start()
        return self

    def __exit__(self, *error):
        if (self._folder / "data/postmaster.pid").exists():
            self.stop("immediate")
        shutil.rmtree(self._folder)

    def start(self):
        settings = f"-p {self.port} -h 127.0.0.1 -k '' -c fsync={self._fsync} -c max_connections=200"
        self._run("pg_ctl", "start", "--pgdata=data", "--log=log", "--wait", "-o", settings)

    def stop(self, mode="fast"):
        """The mode `immediate` is a crash."""
        self._run("pg_ctl", "stop", "--pgdata=data", "--wait", f"--mode={mode}")

    @property
    def pid(self):
        return int((self._folder / "data/postmaster.pid").read_text().split()[0])

    def url(self, name):
        return f"postgresql://codefix:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def new_database(self, options=""):
        name = f"test_{secrets.token_hex(4)}"
        query(self.url("postgres"), f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def _run(self, program, *arguments):
        command = [programs() / program, *arguments]
        done = subprocess.run(command, cwd=self._folder, capture_output=True, text=True, **self._user)
        assert done.returncode == 0, done.stdout + done.stderr


def query(url, sql, *values):
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(sql, values or None)
        return cursor.fetchall() if cursor.description else None
