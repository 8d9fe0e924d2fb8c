"""One run of one workload, on Skyloom or on Skynet."""

import contextlib
import http.client
import re
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import catalogue
import clients
import servers

HERE = Path(__file__).resolve().parent
HANDLER = """function M.handle_{n}(player, request)
  local item = player.bag_{m}[request.slot]
  if not item or item.count < request.count then
    return nil, "module {m} refuses request {n}"
  end
  for _, rule in ipairs(rules) do
    item.score_{k} = (item.score_{k} or 0) + rule.weight * {n}
  end
  return {{ slot = request.slot, left = item.count - request.count }}
end
"""


def write_game_code(folder: Path) -> None:
    """Forty modules of 500 lines: what one player agent of a mid-sized game loads."""
    for m in range(1, 41):
        handlers = "".join(HANDLER.format(m=m, n=n, k=n % 7) for n in range(50))
        (folder / f"game{m}.lua").write_text(f"local M, rules = {{}}, {{}}\n{handlers}return M\n")


@dataclass
class Node:
    binary: Path
    scratch: Path
    threads: int
    # Only for Skynet: whether its CPU accounting is on.
    profile: bool | None = None

    def config(self, name: str, port: int) -> str:
        workload, scratch = catalogue.ALL[name], self.scratch
        services, libs, extra = f"{HERE}/?.lua", f"{HERE}/?.lua;{scratch}/?.lua", ""
        if self.profile is not None:
            skynet = self.binary.parent
            services += f";{skynet}/service/?.lua"
            libs += f";{skynet}/lualib/?.lua"
            extra = (f'lualoader = "{skynet}/lualib/loader.lua"\ncpath = "{skynet}/cservice/?.so"\n'
                     f'lua_cpath = "{skynet}/luaclib/?.so"\nprofile = {str(self.profile).lower()}\n')
        if workload.start == "entity_load":
            store = f"mysql://game:secret@127.0.0.1:{port}/game" if workload.server else f"sqlite:{scratch}/{port}"
            extra = f'entities = "account"\nentity_store = "{store}"\n'
        return (f'thread = {self.threads}\nharbor = 0\nstart = "{workload.start}"\nworkload = "{name}"\nport = {port}\n'
                f'logger = "{scratch}/log"\nluaservice = "{services}"\nlua_path = "{libs}"\n{extra}')

    def measure(self, name: str, more_config: str = "") -> float:
        port, server, config = servers.free_port(), catalogue.ALL[name].server, self.scratch / "config.lua"
        config.write_text(self.config(name, port) + more_config)
        command = [self.binary, config]
        if name in clients.LOADS:
            with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as node:
                try:
                    time.sleep(0.5)
                    return clients.LOADS[name](node.pid, port)
                finally:
                    node.kill()
        with servers.running(server, port) if server else contextlib.nullcontext():
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=600)
        result = re.search(r"^RESULT (\S+)$", done.stdout, re.M)
        if not result:
            sys.exit(f"{name} failed on {self.binary}:\n{done.stdout[-1000:]}{done.stderr[-1000:]}")
        return float(result[1])

    def metrics_cost(self, runs: int) -> float:
        """The median over adjacent pairs of runs, in which each side goes first as often as the other."""
        def rate(is_on: bool) -> float:
            port = servers.free_port()
            with scraping(port) if is_on else contextlib.nullcontext():
                return self.measure("metrics_cost", is_on * f'metrics = "127.0.0.1:{port}"')

        pairs = [{is_on: rate(is_on) for is_on in (run % 2 == 0, run % 2 == 1)} for run in range(2 * runs)]
        return statistics.median(pair[True] / pair[False] for pair in pairs)


@contextlib.contextmanager
def scraping(port: int) -> Iterator[None]:
    """Ten times a second, where Prometheus does so once a minute by default."""
    done, pages = threading.Event(), []

    def scrape() -> None:
        while not done.wait(0.1):
            with contextlib.suppress(OSError, http.client.HTTPException), \
                    contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=5)) as link:
                link.request("GET", "/metrics")
                pages.append(link.getresponse().read())

    scraper = threading.Thread(target=scrape)
    scraper.start()
    try:
        yield
    finally:
        done.set()
        scraper.join()
    if not any(b'skyloom_service_messages_total{service="workloads"}' in page for page in pages):
        sys.exit("metrics_cost failed: no scrape was answered")
