"""Usage: long_trace.py PATH RANKS CALLS. Writes a log in which each rank makes so many traced
writes to one file, at times that vary as real ones do."""

import random
import sys
from pathlib import Path

from forge import START, Log

CALL_BYTES = 4096


def long_trace(ranks, calls):
    chance = random.Random(1)
    log = Log(nprocs=ranks, end=START + 1000)
    log.posix(rank=-1, write=(ranks * calls * CALL_BYTES, CALL_BYTES, 400 * ranks))
    for rank in range(ranks):
        starts = sorted(1000 * chance.random() for _ in range(calls))
        offsets = range(rank * CALL_BYTES, ranks * calls * CALL_BYTES, ranks * CALL_BYTES)
        writes = [(at, CALL_BYTES, start, start + 0.04) for at, start in zip(offsets, starts)]
        log.trace("/scratch/f", rank, writes)
    return log


if __name__ == "__main__":
    long_trace(*map(int, sys.argv[2:])).save(Path(sys.argv[1]))
