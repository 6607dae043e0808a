"""Many real clients on one OST."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext

from driver.survey import Figure

from .lustre import Mount, Stream, Window, fixed, measure, named_mounts, running
from .sections import Bench

STREAMS = (
    Stream("write", "256k", direct=True, threads=32, file_mib=2),
    Stream("randread", "64k", direct=True, threads=32, file_mib=2),
    Stream("read", "16m", direct=True, threads=1, file_mib=192),
    Stream("write", "1m", direct=False, threads=1, file_mib=192),
    Stream("read", "1m", direct=False, threads=1, file_mib=192),
)
_SMALL_CACHE = {"osc.max_dirty_mb": 64}  # so that no file fits
_SMALL_RPCS = {"osc.max_pages_per_rpc": 256}  # so that a window holds many
_SETTLE_SECONDS, _WINDOW_SECONDS, _TUNED_SECONDS = 8, 12, 45


def _under(mounts: list[Mount], in_flight: int) -> Window:
    with fixed(mounts, {"osc.max_rpcs_in_flight": in_flight}):
        time.sleep(_SETTLE_SECONDS)
        return measure(mounts, _WINDOW_SECONDS)


def queues(_: Bench) -> Iterator[Figure]:
    """on LUSTRE_MOUNTS: what a deep queue at the server costs"""
    mounts = named_mounts()
    for stream in STREAMS:
        stream.prepare(mounts)
        with fixed(mounts, {**_SMALL_CACHE, **_SMALL_RPCS}), running([stream.command(mounts)]):
            time.sleep(_SETTLE_SECONDS)
            for in_flight in (1, 4, 8, 32):
                window = _under(mounts, in_flight)
                yield Figure(f"{stream}, {in_flight} in flight: MB/s", sum(window.rates) / 1e6)
                yield Figure(f"{stream}, {in_flight} in flight: seconds", window.latency_seconds)


def _daemons(bench: Bench, mounts: list[Mount], *options: str) -> AbstractContextManager[None]:
    """One for each mount, which knows nothing of the others."""
    roots = [mount.alone_under(bench.scratch / mount.instance) for mount in mounts]
    return running(bench.tune("run", "--root", r, "--log", r / "log", *options) for r in roots)


def _jain(rates: list[float]) -> float:
    return sum(rates) ** 2 / (len(rates) * sum(rate**2 for rate in rates))


def crowd(bench: Bench) -> Iterator[Figure]:
    """on LUSTRE_MOUNTS: the daemon on all and on half, over the better of the default and 32"""
    mounts = named_mounts()
    half = len(mounts) // 2

    def under(stream: Stream, regime: AbstractContextManager[None]) -> list[float]:
        with fixed(mounts, _SMALL_CACHE), regime, running([stream.command(mounts)]):
            time.sleep(_SETTLE_SECONDS)
            rates = measure(mounts, _TUNED_SECONDS).rates
        os.sync()
        return rates

    for stream in STREAMS:
        stream.prepare(mounts)
        default = sum(under(stream, nullcontext()))
        fixed_32 = sum(under(stream, fixed(mounts, {"osc.max_rpcs_in_flight": 32})))
        better = max(default, fixed_32)
        yield Figure(f"{stream}: default, MB/s", default / 1e6)
        yield Figure(f"{stream}: fixed 32, MB/s", fixed_32 / 1e6)
        yield Figure(f"{stream}: default again", sum(under(stream, nullcontext())) / better)
        for clients in ("some", "all"):
            rates = under(stream, _daemons(bench, mounts, "--tuned-clients", clients))
            yield Figure(f"{stream}: all, --tuned-clients {clients}", sum(rates) / better, 0.97)
        rates = under(stream, _daemons(bench, mounts[:half]))
        share = sum(rates[:half]) / half / (default / len(mounts))
        yield Figure(f"{stream}: half", sum(rates) / better, 0.97)
        yield Figure(f"{stream}: half, a tuned mount over its default", share, 0.97)
        yield Figure(f"{stream}: half, Jain's index", _jain(rates), 0.95)
