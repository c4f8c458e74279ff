"""Run the Python peers, and compare their rates with waldo's."""

import statistics
import sys
from collections.abc import Iterable

from measure import BENCH, Row, Run, run

ROUNDS = 3
PEERS = ["stock", "tuned"]
# As waldo does, the tuned peers reuse freed memory and take it in huge pages.
TUNED_MEMORY = ["MALLOC_MMAP_MAX_=0", f"MALLOC_TRIM_THRESHOLD_={4 << 30}", "THP_MEM_ALLOC_ENABLE=1"]


def run_peer(peer: str, script: str, *arguments: object, threads: int = 0) -> Run:
    """Threads limits those of the tuned peer's libraries, in each of its processes."""
    command = [sys.executable, BENCH / script, *arguments]
    if peer == "stock":
        return run(*command)
    return run("env", *TUNED_MEMORY, *[f"OMP_NUM_THREADS={threads}"] * bool(threads), *command, "--tuned")


def ratio(rounds: Iterable[Row], peer: str, ours: str = "waldo") -> float:
    return round(statistics.median(float(one[ours] / one[peer]) for one in rounds), 2)
