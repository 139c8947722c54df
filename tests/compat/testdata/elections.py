"""kazoo sessions that must notice no election. elections_test.go says what is expected."""

import os
import sys
import threading
import traceback
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NoReturn

from kazoo.client import KazooClient

IN_FLIGHT = 4
REST = 0.01
stopping = threading.Event()


def leave(status: int, message: str) -> NoReturn:
    """Ends the process from any thread, without the change of state that a close would bring."""
    print(message)
    os._exit(status)


def connect(addr: str) -> KazooClient:
    client = KazooClient(addr, timeout=30)
    client.start(60)
    client.add_listener(lambda state: leave(1, f"a session on {addr} became {state}"))
    return client


def keep_creating(client: KazooClient, parent: str) -> str:
    answered = 0
    try:
        while not stopping.wait(REST):
            for create in [client.create_async(parent + "/n", sequence=True) for _ in range(IN_FLIGHT)]:
                path = create.get()
                assert path == f"{parent}/n{answered:010}", f"create {answered} made {path}"
                answered += 1
    except Exception:
        leave(1, traceback.format_exc())
    return f"{parent} has {answered}"


def main() -> None:
    pool = ThreadPoolExecutor()
    idle = [connect(addr) for addr in sys.argv[1:]]
    writers: list[Future[str]] = []
    for i, addr in enumerate(sys.argv[1:]):
        busy = connect(addr)
        writers.append(pool.submit(keep_creating, busy, busy.create(f"/kazoo-{i}")))
    print("ready")
    sys.stdin.readline()
    stopping.set()
    for client in idle:
        client.sync("/")
    leave(0, "\n".join(writer.result() for writer in writers))


main()
