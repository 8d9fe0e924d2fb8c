"""Programs other than Skynet that do the same work as a workload, and do it well."""

import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import clients
import servers


class Yardstick(NamedTuple):
    name: str
    program: str
    # It takes the number of threads.
    measure: Callable[[int], float]

    def is_installed(self) -> bool:
        return shutil.which(self.program) is not None


def erlang(pairs: int, calls: int) -> Yardstick:
    def measure(threads: int) -> float:
        command = ["escript", Path(__file__).with_name("calls.escript"), str(threads), str(pairs), str(calls)]
        return float(subprocess.run(command, check=True, capture_output=True, timeout=120).stdout)
    return Yardstick("Erlang's `gen_server:call`", "escript", measure)


def redis_ping(_threads: int) -> float:
    port = servers.free_port()
    with servers.running("redis", port) as pid:
        return clients.tcp(pid, port)


FOR_WORKLOAD = {
    "call": erlang(1, 200000),
    "call_64": erlang(64, 4000),
    "tcp": Yardstick("Redis's `PING`", "redis-server", redis_ping),
}
