"""Timing for the peers' scripts, in the form that harness.lua reads."""

import statistics
import sys
import time
from collections.abc import Callable, Mapping

Rows = Mapping[str, Callable[[], object]]


def report(peer: str, rows: Rows, synchronize: Callable[[], object] = lambda: None) -> None:
    """Prints the median time of each row, making and dropping its result included."""
    warm_ups, runs = int(sys.argv[1]), int(sys.argv[2])
    for name, run in rows.items():
        times = []
        for _ in range(warm_ups + runs):
            start = time.perf_counter()
            run()
            synchronize()
            times.append(time.perf_counter() - start)
        print(peer, name, statistics.median(times[warm_ups:]), sep="\t", flush=True)
