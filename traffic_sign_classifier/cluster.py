"""This process's place among the workers that TF_CONFIG lists."""

import json
import os
import socket
from itertools import chain
from typing import NamedTuple

from .errors import UserError


class Cluster(NamedTuple):
    addresses: tuple[str, ...] = ()  # host:port
    is_chief: bool = True

    def all_answer(self) -> bool:
        try:
            for address in self.addresses:
                host, _, port = address.rpartition(":")
                socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        except OSError:
            return False
        return True


def from_environment() -> Cluster:
    try:
        settings = json.loads(os.environ.get("TF_CONFIG") or "{}")
        if not settings:
            return Cluster()
        jobs, kind, index = settings["cluster"], settings["task"]["type"], settings["task"]["index"]
        if not jobs.keys() <= {"chief", "worker"} or not 0 <= int(index) < len(jobs[kind]):
            raise ValueError("it must list only 'worker' and 'chief' tasks, and be one of them")
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise UserError(
            f"TF_CONFIG is not valid ({error}). For example: "
            '{"cluster": {"worker": ["a:2222", "b:2222"]}, "task": {"type": "worker", "index": 0}}'
        ) from error
    leader = "chief" if "chief" in jobs else "worker"
    return Cluster(tuple(chain(*jobs.values())), (kind, int(index)) == (leader, 0))
