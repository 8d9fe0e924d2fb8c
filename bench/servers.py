"""Throw-away database servers on loopback, for the workloads that need one."""

import contextlib
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

ACCOUNTS = """CREATE DATABASE game;
CREATE USER 'game'@'127.0.0.1' IDENTIFIED BY 'secret';
GRANT ALL ON game.* TO 'game'@'127.0.0.1';
"""


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def prepare(name: str, port: int, data: Path) -> list[str]:
    """Fill the data folder, and give the command that starts the server."""
    if name == "redis":
        return ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--dir", str(data)]
    (data / "accounts.sql").write_text(ACCOUNTS)
    options = ["--no-defaults", f"--datadir={data}/db", "--skip-name-resolve"]
    options += ["--user=root"] if os.geteuid() == 0 else []
    subprocess.run(["mariadb-install-db", *options], check=True, capture_output=True)
    return ["mariadbd", *options, "--bind-address=127.0.0.1", f"--port={port}", f"--socket={data}/socket",
            f"--init-file={data}/accounts.sql"]


@contextlib.contextmanager
def running(name: str, port: int) -> Iterator[int]:
    """Gives the server's pid."""
    with tempfile.TemporaryDirectory() as data:
        command = prepare(name, port, Path(data))
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
            try:
                while server.poll() is None:
                    with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
                        break
                    time.sleep(0.05)
                yield server.pid
            finally:
                server.kill()
