"""What the comparisons with the Python peers have in common."""

import statistics
from collections.abc import Iterable

from measure import Row

ROUNDS = 3
PEERS = ["stock", "tuned"]
# As waldo does, the tuned mining peer reuses freed memory and takes it in huge pages.
TUNED_MEMORY = ["MALLOC_MMAP_MAX_=0", f"MALLOC_TRIM_THRESHOLD_={4 << 30}", "THP_MEM_ALLOC_ENABLE=1"]


def ratio(rounds: Iterable[Row], peer: str, ours: str = "waldo") -> float:
    return round(statistics.median(float(one[ours] / one[peer]) for one in rounds), 2)
