"""A producer hands jobs to a queue. Each must be there once, however often it has to be sent."""

import os
from collections.abc import Callable, Iterator

import pytest
from kazoo.client import KazooClient
from kazoo.exceptions import NodeExistsError
from kazoo.retry import KazooRetry

retry = KazooRetry(max_tries=-1, max_delay=0.5)


def submit_planted(zk: KazooClient, job: str) -> None:
    # The bug: if only the reply was lost, the retry makes a second node.
    retry.copy()(zk.create, "/jobs/job-", job.encode(), sequence=True)


def submit_corrected(zk: KazooClient, job: str) -> None:
    try:
        retry.copy()(zk.create, f"/jobs/{job}", job.encode())
    except NodeExistsError:
        pass  # an earlier attempt got through


@pytest.fixture
def zk() -> Iterator[KazooClient]:
    client = KazooClient(os.environ["ZKD_SERVER"])
    client.start()
    yield client
    client.stop()
    client.close()


@pytest.mark.parametrize("submit", [submit_planted, submit_corrected], ids=["planted", "corrected"])
def test_each_job_is_queued_once(zk: KazooClient, submit: Callable[[KazooClient, str], None]) -> None:
    retry.copy()(zk.ensure_path, "/jobs")
    submit(zk, "resize")
    submit(zk, "upload")
    queued = len(retry.copy()(zk.get_children, "/jobs"))
    assert queued == 2
