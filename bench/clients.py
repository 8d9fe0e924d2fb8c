"""The clients of the workloads that serve a port. Each takes the node's pid and its port, and gives the figure."""

import os
import re
import resource
import select
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

CONNECTIONS = 64
PAYLOAD = b"x" * 64
PACKET = len(PAYLOAD).to_bytes(2, "big") + PAYLOAD
UPGRADE = (b"GET / HTTP/1.1\r\nHost: bench\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
           b"Sec-WebSocket-Key: c2t5bG9vbS1iZW5jaG1hcg==\r\nSec-WebSocket-Version: 13\r\n\r\n")


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def resident_kib(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0])


def per_cpu_second(pid: int, load: Callable[[], int]) -> float:
    before = cpu_seconds(pid)
    return load() / (cpu_seconds(pid) - before)


def connect(port: int) -> socket.socket:
    connection = socket.create_connection(("127.0.0.1", port))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection


def exchange(connections: list[socket.socket], request: bytes, reply: bytes, total: int) -> int:
    """Keeps one request under way on each connection, until `total` have been answered."""
    by_descriptor = {connection.fileno(): connection for connection in connections}
    received = dict.fromkeys(by_descriptor, b"")
    unsent, unanswered = total - len(connections), total
    with select.epoll() as poll:
        for descriptor, connection in by_descriptor.items():
            poll.register(descriptor, select.EPOLLIN)
            connection.sendall(request)
        while unanswered:
            for descriptor, _ in poll.poll(30) or sys.exit("the node stopped answering"):
                got = received[descriptor] + (by_descriptor[descriptor].recv(4096) or sys.exit("the node hung up"))
                if got == reply:
                    got, unanswered, unsent = b"", unanswered - 1, unsent - 1
                    if unsent >= 0:
                        by_descriptor[descriptor].sendall(request)
                received[descriptor] = got
    return total


def tcp(pid: int, port: int) -> float:
    def load() -> int:
        subprocess.run(["redis-benchmark", "-h", "127.0.0.1", "-p", str(port), "-c", str(CONNECTIONS), "-n", "80000",
                        "-t", "ping_inline", "-q"], check=True, capture_output=True, timeout=120)
        return 80000
    return per_cpu_second(pid, load)


def http(pid: int, port: int) -> float:
    def load() -> int:
        report = subprocess.run(["wrk", "-t1", f"-c{CONNECTIONS}", "-d2s", f"http://127.0.0.1:{port}/"],
                                check=True, capture_output=True, text=True, timeout=60).stdout
        count = re.search(r"(\d+) requests in", report)
        if not count or "Non-2xx" in report or "Socket errors" in report:
            sys.exit(f"wrk saw errors:\n{report}")
        return int(count[1])
    return per_cpu_second(pid, load)


def gate(pid: int, port: int) -> float:
    players = [connect(port) for _ in range(CONNECTIONS)]
    exchange(players, PACKET, PACKET, CONNECTIONS)
    return per_cpu_second(pid, lambda: exchange(players, PACKET, PACKET, 80000))


def websocket(pid: int, port: int) -> float:
    players = [connect(port) for _ in range(CONNECTIONS)]
    for player in players:
        player.sendall(UPGRADE)
        answer = b""
        while not answer.endswith(b"\r\n\r\n"):
            answer += player.recv(4096) or sys.exit("the node refused the upgrade")
    mask = b"mask"
    request = bytes([0x82, 0x80 | len(PAYLOAD)]) + mask + bytes(byte ^ mask[i % 4] for i, byte in enumerate(PAYLOAD))
    return per_cpu_second(pid, lambda: exchange(players, request, bytes([0x82, len(PAYLOAD)]) + PAYLOAD, 80000))


def connections(pid: int, port: int) -> float:
    """Holds 15,000 connections, each with an agent. Gives the share of their memory that is kept after they close."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    before, players = resident_kib(pid), []
    for _ in range(30):
        arrivals = [connect(port) for _ in range(500)]
        exchange(arrivals, PACKET, PACKET, len(arrivals))
        players += arrivals
    exchange(players, PACKET, PACKET, len(players))
    held = resident_kib(pid)
    for player in players:
        player.close()
    time.sleep(10)
    return 100 * (resident_kib(pid) - before) / (held - before)


LOADS = {load.__name__: load for load in (tcp, http, gate, websocket, connections)}
