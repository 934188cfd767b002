"""Times a peer as the Rust side times Lineament, and reports to it."""

import json
import time
from collections.abc import Callable


def best_seconds(rounds: int, work: Callable[[], object]) -> float:
    """The quickest of several runs, which is the one least disturbed by other programs."""
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def report(**figures: float) -> None:
    print(json.dumps(figures))
