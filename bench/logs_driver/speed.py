"""Time and memory."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from driver.survey import Figure

from .bench import Bench, cost_of

_LARGE_BYTES = 500_000
_LONG_TRACE = Path(__file__).resolve().parents[2] / "tests/logs/long_trace.py"


def week(bench: Bench) -> Iterator[Figure]:
    """analyze on the 601 small binary logs of a week on Blue Waters"""
    folder = bench.scratch / "logs"
    shutil.unpack_archive(bench.public("week/binary.tar.xz"), folder)
    rounds = range(bench.rounds)
    own = median(
        bench.logs("analyze", folder, "-o", bench.scratch / str(i)).cpu_seconds for i in rounds
    )
    yield Figure("seconds of CPU", own, most=0.5)
    if parser := shutil.which("darshan-parser"):
        paths = list(folder.rglob("*.darshan"))
        command = (parser, "--total", "--show-incomplete")
        peer = median(sum(cost_of(*command, path).cpu_seconds for path in paths) for _ in rounds)
        yield Figure("darshan-parser --total alone, over Weir", peer / own)


def large(bench: Bench) -> Iterator[Figure]:
    """collect on large real logs, in CPU time over that of inflating what it needs"""
    others = [
        p for p in bench.public("logs").glob("*/*.darshan") if p.stat().st_size > _LARGE_BYTES
    ]
    mdtest = list(bench.public("week/mdtest").iterdir())
    # With so many copies, inflating takes about a second and starting up does not count.
    for name, paths, copies in (("mdtest logs", mdtest, 25), ("logs with traces", others, 400)):
        links = []
        (folder := bench.scratch / name).mkdir()
        for copy in range(copies):
            for path in paths:
                links.append(folder / f"{copy}-{path.name}")
                links[-1].symlink_to(path)
        ratios = (
            bench.logs("collect", folder, "-o", bench.scratch / f"{name}-{i}").cpu_seconds
            / cost_of(bench.build / "bench/inflate", *links).cpu_seconds
            for i in range(bench.rounds)
        )
        yield Figure(f"{len(paths)} {name}, {copies} times each", median(ratios), most=2)


def trace(bench: Bench) -> Iterator[Figure]:
    """the page of a job with 10,000,000 synthetic DXT segments, from 1,000 ranks"""
    log, page = bench.scratch / "log", bench.scratch / "job.html"
    cost_of(sys.executable, "-B", _LONG_TRACE, log, "1000", "10000")
    costs = [bench.logs("explain", log, "-o", page) for _ in range(bench.rounds)]
    yield Figure("the log's MB", log.stat().st_size / 1e6)
    yield Figure("seconds", median(cost.seconds for cost in costs), most=5)
    yield Figure("MB of memory", max(cost.peak_bytes for cost in costs) / 1e6, most=200)
    yield Figure("the page's MB", page.stat().st_size / 1e6, most=5)


def scale(bench: Bench) -> Iterator[Figure]:
    """cluster and report on 1,000,000 synthetic runs, 100,000 distinct ones of one application"""
    centre, folder = bench.scratch / "centre", bench.scratch / "collection"
    bench.logs("demo", "-o", centre, "--runs", 900_000, "--distinct", 100_000, "--days", 180)
    collecting = bench.logs("collect", centre / "synthetic-logs", "-o", folder)
    yield Figure("collect: seconds", collecting.seconds)
    yield Figure("collect: MB on disk", (folder / "runs.parquet").stat().st_size / 1e6)
    yield Figure("collect: GB", collecting.peak_bytes / 1e9)
    for method in ("weir", "lion"):
        steps = bench.logs("cluster", folder, "--method", method), bench.logs("report", folder)
        yield Figure(f"{method}: seconds", sum(step.seconds for step in steps), most=60)
        yield Figure(f"{method}: GB", max(step.peak_bytes for step in steps) / 1e9, most=2)
        yield Figure(
            f"{method}: report's MB", (folder / "report.html").stat().st_size / 1e6, most=10
        )
    advising = bench.logs("advise", folder)
    yield Figure("advise: seconds", advising.seconds)
    yield Figure("advise: GB", advising.peak_bytes / 1e9)
