"""What is worth knowing about the active client's workers."""

from collections import defaultdict
from typing import Any

from dask.base import get_scheduler

from peakcore._base.resources import available_memory
from peakcore.distributed._graphs import DaskSpread


def _client() -> Any:
    client = getattr(get_scheduler(), "__self__", None)
    return client if hasattr(client, "scheduler_info") else None


def memory() -> int:
    """Of the workers together, or of this machine if there are none or they have no limit."""
    workers = _client().scheduler_info(n_workers=-1)["workers"].values() if _client() else ()
    return sum(worker["memory_limit"] or 0 for worker in workers) or available_memory()


def by_worker(held: DaskSpread[Any]) -> list[list[int]]:
    """Groups of items that lie on one worker, one group for each of its threads."""
    if (client := _client()) is None:
        return [[place] for place in range(len(held))]
    holders, n_threads = client.who_has(list(held.graph.values())), client.nthreads()
    places = defaultdict(list)
    for place, node in enumerate(held.nodes):
        places[min(holders[node.key], default=place)].append(place)
    return [
        group[thread :: n_threads.get(worker, 1)]
        for worker, group in places.items()
        for thread in range(min(len(group), n_threads.get(worker, 1)))
    ]
