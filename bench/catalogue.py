"""Every workload of `compare`: what it does, its unit, and the service that runs it."""

from typing import NamedTuple


class Workload(NamedTuple):
    what: str
    unit: str
    start: str = "workloads"
    lower_is_better: bool = False
    # The database server that it needs.
    server: str | None = None


# These use only Skynet's API, so that one file measures both.
COMPARED = {
    "call": Workload("One service calls another", "calls/s"),
    "call_64": Workload("64 such pairs", "calls/s"),
    "call_table": Workload("8 pairs, passing a table", "calls/s"),
    "fan_in": Workload("8 services send to one", "msgs/s"),
    "ring": Workload("A message circles 1,000 services", "hops/s"),
    "pack": Workload("Pack and unpack a table", "trips/s"),
    "timers": Workload("20,000 coroutines sleep", "per CPU s"),
    "spawn": Workload("Start a small service", "services/s"),
    "spawn_agent": Workload("Start one that loads 20,000 lines", "services/s"),
    "memory_idle": Workload("A small service", "KiB each", lower_is_better=True),
    "memory_agent": Workload("One with those 20,000 lines", "KiB each", lower_is_better=True),
    "compute": Workload("Plain Lua arithmetic", "steps/s"),
    "wake_delay": Workload("A message from a sender that stays busy", "µs", lower_is_better=True),
    "tcp": Workload("64 connections exchange lines", "req per CPU s"),
    "http": Workload("64 connections make HTTP requests", "req per CPU s"),
    "gate": Workload("64 connections, each echoed by its agent", "req per CPU s"),
    "websocket": Workload("64 connections echo WebSocket messages", "req per CPU s"),
    "cluster": Workload("64 coroutines call through a cluster link", "calls/s"),
    "sproto": Workload("Encode, pack and decode a table", "trips/s"),
    "sharedata": Workload("Read the rows of a shared table", "reads/s", "shared_data"),
    "redis": Workload("64 coroutines share one connection", "cmd per CPU s", "redis_load", server="redis"),
    "mysql": Workload("Pages of 100 rows of 8 columns, half by `query` and half by `execute`", "rows per CPU s",
                      "mysql_load", server="mysql"),
}

# These compare the node with itself, or measure what Skynet does not have.
OWN = {
    "idle": Workload("CPU used by a node with 100 services and a listener", "% of a core"),
    "scale_call": Workload("The cost of a call to a random service among 100,000, over that among 10,000", ""),
    "scale_spawn": Workload("The same for starting a service", ""),
    "churn": Workload("Peak resident memory after a million services have started and ended, over that after 100,000",
                      ""),
    "reload": Workload("Peak resident memory after 5,000 versions of a file, over that after 500", ""),
    "connections": Workload("15,000 connections with an agent each are held and closed: the share of their memory "
                            "still resident after 10 s", "%"),
    "metrics_cost": Workload("The rate of `call` while metrics are scraped ten times a second, over that with none", ""),
    "table_read": Workload("The time to read a `sharetable`, over that for a private table", "", "shared_data"),
    "table_copies": Workload("The node's growth when 1,000 services read a table of 50 MB, over the table's size", "",
                             "shared_data"),
    "table_reload": Workload("Peak resident memory after 1,000 reloads of a table, over that after 100", "",
                             "shared_data"),
    "commit_sqlite": Workload("Durable commands, each with an `op`, from 512 callers to 10,000 entities", "/s",
                              "entity_load"),
    "commit_mysql": Workload("The same on MariaDB, on the same machine", "/s", "entity_load", server="mysql"),
    "resident_scale": Workload("The CPU time of a command to one of 10,000 entities while 100,000 are resident, over "
                               "that while only those are", "", "entity_load"),
    "resident_spread": Workload("The same, with the commands spread over all 100,000", "", "entity_load"),
    "aoi_saved": Workload("The share of a broadcast's messages that [areas of interest](aoi.md) save", "%", "aoi_walk"),
    "aoi_scale": Workload("The cost of a step among 100,000 players, over that among 10,000 at the same density", "",
                          "aoi_walk"),
}

ALL = COMPARED | OWN
