"""FAISS: seconds to search for one probe, by an 8-bit scan and by FastScan with refinement.

Usage: faiss_search.py VECTORS PROBES NEAREST LENGTH TOPS ALL

VECTORS and PROBES hold rows of LENGTH signed bytes. NEAREST holds each probe's nearest rows, best
first, as 32-bit numbers. FastScan is given the quickest setting whose shortlists hold TOPS of the
best rows ("top"), and the quickest that also holds ALL of the nearest rows ("all"). Settings are
chosen on these very probes, which favours it.
"""

import sys
from functools import partial

import faiss
import numpy as np
from numpy.typing import NDArray

from timing import best_seconds, report

Floats = NDArray[np.float32]

NUMBERS_PER_PART = (32, 16, 8)
SHORTLISTS = [round(4 * 2 ** (step / 2)) for step in range(23)]
TRAINING_ROWS = 4096
TIMED_PROBES = 50


def fill(index: faiss.Index, vectors: NDArray[np.int8]) -> None:
    index.train(vectors[:TRAINING_ROWS].astype(np.float32))
    for first in range(0, len(vectors), 2048):
        index.add(vectors[first : first + 2048].astype(np.float32))


def seconds(index: faiss.Index, probes: Floats, count: int, rounds: int) -> float:
    """Round by round, so that no probe finds its own shortlist in the cache."""
    searches = [partial(index.search, probe[None], count) for probe in probes]
    times = [[best_seconds(1, search) for search in searches] for _ in range(rounds)]
    return float(np.min(times, axis=0).mean())


def ranks(index: faiss.Index, probes: Floats, nearest: NDArray[np.uint32]) -> NDArray[np.intp]:
    """Where each of the nearest rows comes in the longest shortlist, or else its length."""
    found = index.search(probes, SHORTLISTS[-1])[1][:, None, :] == nearest[:, :, None]
    return np.where(found.any(axis=2), found.argmax(axis=2), SHORTLISTS[-1])


def main() -> None:
    length, tops, everyone = map(int, sys.argv[4:7])
    vectors = np.memmap(sys.argv[1], np.int8, "r").reshape(-1, length)
    probes = np.fromfile(sys.argv[2], np.int8).reshape(-1, length).astype(np.float32)
    nearest = np.fromfile(sys.argv[3], np.uint32).reshape(len(probes), -1)
    count, metric = nearest.shape[1], faiss.METRIC_INNER_PRODUCT

    scan = faiss.IndexScalarQuantizer(length, faiss.ScalarQuantizer.QT_8bit_direct_signed, metric)
    fill(scan, vectors)
    figures = {"scan": seconds(scan, probes[:3], count, 3)}

    for parts in (length // numbers for numbers in NUMBERS_PER_PART):
        fast = faiss.IndexPQFastScan(length, parts, 4, metric)
        fill(fast, vectors)
        places, refined = ranks(fast, probes, nearest), faiss.IndexRefine(fast, scan)
        for key, asked, wanted in (("top", 1, 0), ("all", count, everyone)):
            for shortlist in SHORTLISTS:
                held = places < shortlist
                if held[:, 0].sum() >= tops and held.sum() >= wanted:
                    refined.k_factor = shortlist / asked
                    time = seconds(refined, probes[:TIMED_PROBES], asked, 10)
                    if time < figures.get(key, np.inf):
                        figures |= {key: time, f"{key}_parts": parts, f"{key}_refined": shortlist}
                    break
    report(**figures)


if __name__ == "__main__":
    main()
