"""What is measured. Contenders take turns, and a figure is the median of the turns' ratios."""

from __future__ import annotations

import json
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean, median

from driver.launch import RunFailed
from driver.survey import Figure

from .serving import Bench, Result

_TURNS = 7
# In this order, each finds the volume as the one before has left it.
_JOBS = (
    ("1 MiB write, depth 4", "--rw=write --bs=1M --iodepth=4", 0.8),
    ("the same, with a flush every 128 MiB", "--rw=write --bs=1M --iodepth=4 --fsync=128", None),
    ("1 MiB read, depth 4", "--rw=read --bs=1M --iodepth=4", 0.8),
    ("4 KiB random read, depth 1", "--rw=randread --bs=4k --iodepth=1", 0.8),
    ("4 KiB random read, depth 16", "--rw=randread --bs=4k --iodepth=16", 0.8),
    ("4 KiB random write, depth 1", "--rw=randwrite --bs=4k --iodepth=1", 0.8),
    ("4 KiB random write, depth 16", "--rw=randwrite --bs=4k --iodepth=16", 0.8),
    ("1 MiB read after the random writes", "--rw=read --bs=1M --iodepth=4", None),
)
_TURN = "--time_based --runtime=1 --randrepeat=0 --norandommap"
_PAIRS = [(busy, calm) for busy in ("terasort", "mlprep", "pagerank") for calm in ("vdi", "ycsb")]


def _against_file_plugin(bench: Bench, cache: str) -> Iterator[Figure]:
    def take(socket: str, options: str) -> Result:
        (result,) = bench.fio((socket, "disk", options))
        bench.settle()
        return result

    # The smallest channels that get segments of the usual size.
    bench.create(2, "1G")
    bench.pool("volume add pool disk --size 1G --channels 2")
    with (bench.scratch / "peer.img").open("wb") as image:
        image.truncate(1 << 30)
    weir = bench.serving_pool(f"--cache {cache}")
    plugin = bench.serving("peer", "nbdkit", f"-f --unix peer file peer.img cache={cache}")
    with weir, plugin:
        # The first write to a block of a file is slower than later ones.
        for socket in "own", "peer":
            take(socket, "--rw=write --bs=1M --iodepth=4 --loops=2")
        for name, options, least in _JOBS:
            turns = [
                (take("own", f"{options} {_TURN}"), take("peer", f"{options} {_TURN}"))
                for _ in range(_TURNS)
            ]
            yield Figure(name, median(own.iops / peer.iops for own, peer in turns), least)
            yield Figure("... Weir's thousands of IOPS", median(own.iops for own, _ in turns) / 1e3)


def direct(bench: Bench) -> Iterator[Figure]:
    """fio over NBD, 16 threads each: Weir with O_DIRECT over nbdkit's file plugin, cache=none"""
    return _against_file_plugin(bench, "none")


def cached(bench: Bench) -> Iterator[Figure]:
    """the same with both through the page cache"""
    return _against_file_plugin(bench, "default")


def copies(bench: Bench) -> Iterator[Figure]:
    """fio over NBD, with O_DIRECT: a volume with two copies over one with one"""

    def iops(name: str, options: str) -> float:
        return bench.fio(("own", name, options))[0].iops

    bench.create(3, "1G")
    bench.pool("volume add pool one --size 512M --channels 1")
    bench.pool("volume add pool two --size 512M --channels 1 --copies 2")
    with bench.serving_pool(""):
        for name in "one", "two":
            iops(name, "--rw=write --bs=1M --iodepth=4 --loops=2")
        for way, least in ("read", 0.9), ("write", 0.45):
            for depth in 1, 16:
                job = f"--rw=rand{way} --bs=4k --iodepth={depth} {_TURN}"
                ratios = [iops("two", job) / iops("one", job) for _ in range(_TURNS)]
                yield Figure(f"4 KiB random {way}, depth {depth}", median(ratios), least)


def snapshots(bench: Bench) -> Iterator[Figure]:
    """fio over NBD, with O_DIRECT: a full volume with 32 snapshots over one with the same writes"""
    seconds = []
    bench.create(2, "1G")
    for name in "none", "many":
        bench.pool(f"volume add pool {name} --size 256M --channels 1")
    with bench.serving_pool(""):
        for name in "none", "many":
            bench.fio(("own", name, "--rw=write --bs=1M --iodepth=4"))
        for index in range(32):
            began_s = time.monotonic()
            bench.pool(f"volume snapshot pool many s{index}")
            seconds.append(time.monotonic() - began_s)
            changes = "--rw=randwrite --bs=4k --iodepth=16 --io_size=2M --randrepeat=0"
            bench.fio(("own", "many", changes), ("own", "none", changes))
        for way in "read", "write":
            job = f"--rw=rand{way} --bs=4k --iodepth=16 {_TURN}"
            ratios = [
                bench.fio(("own", "many", job))[0].iops / bench.fio(("own", "none", job))[0].iops
                for _ in range(_TURNS)
            ]
            yield Figure(f"4 KiB random {way}, depth 16", median(ratios), 0.8)
    yield Figure("ms for the command that takes a snapshot", median(seconds) * 1e3)


def terabyte(bench: Bench) -> Iterator[Figure]:
    """full volumes of 32 and 96 GiB, of which only the metadata is stored"""

    def step(name: str, gib: int) -> dict[str, float]:
        lines = bench.run(bench.built("bench/terabyte"), f"size={gib}G {name}").splitlines()
        return {key: float(value) for key, value in map(str.split, lines)}

    def sample(gib: int) -> dict[str, float]:
        written, loaded = step("fill", gib), step("load", gib)
        for path in bench.scratch.glob("*.img"):
            path.unlink()
        return {**loaded, "written_bytes": written["peak_bytes"]}

    def per_tib(key: str) -> float:
        """Some memory is taken whatever the size, so the line goes through both samples."""
        return (large[key] + (large[key] - small[key]) / (96 - 32) * (1024 - 96)) / 2**30

    small, large = sample(32), sample(96)
    yield Figure("96 GiB: MiB of memory at the peak of writing", large["written_bytes"] / 2**20)
    yield Figure("96 GiB: seconds to load after a crash", large["seconds"])
    yield Figure("96 GiB: the log that was replayed, over its bound", large["log_share"], most=1)
    yield Figure("extrapolated to a TiB: GiB while writing", per_tib("written_bytes"), most=2.5)
    yield Figure("extrapolated to a TiB: GiB after loading", per_tib("peak_bytes"), most=2.5)
    yield Figure("extrapolated to a TiB: seconds to load", large["seconds"] * 1024 / 96)


def policy(bench: Bench) -> Iterator[Figure]:
    """simulated: `rule` over `hardware`, on pairs of a bandwidth tenant and a latency tenant"""
    gains, tails, requests, cpu_seconds = [], [], 0, 0.0
    for busy, calm in _PAIRS:
        report = json.loads(
            bench.pool(f"sim --tenant {busy} --tenant {calm} --policy hardware,rule --json")
        )
        rule, hardware = report["policies"]["rule"], report["policies"]["hardware"]
        gains.append(rule["utilization"] / hardware["utilization"])
        tails.append(rule["tenants"][1]["p99_us"] / hardware["tenants"][1]["p99_us"])
        requests += report["requests"]
        cpu_seconds += report["cpu_seconds"]
        yield Figure(f"{busy} and {calm}: utilisation", gains[-1])
        yield Figure(f"... P99 of {calm}", tails[-1])
    yield Figure("utilisation: geometric mean", geometric_mean(gains), 1.25)
    yield Figure("P99: the worst", max(tails), most=1.25)
    yield Figure("millions of requests per CPU second", requests / cpu_seconds / 1e6, 1)


def _loan(bench: Bench) -> Iterator[Figure]:
    timed = "--time_based --ramp_time=2 --runtime=3"
    busy = ("own", "busy", f"--rw=write --bs=256k --iodepth=16 {timed}")
    calm = ("own", "calm", f"--rw=randread --bs=16k --rate_iops=200 {timed}")

    bench.create(4, "128M", "--emulate")
    bench.pool("volume add pool busy --size 64M --channels 2 --borrow")
    bench.pool("volume add pool calm --size 16M --channels 2 --lend --target 1ms")
    # In a server of its own, or `rule` would take the calm one for busy for a while.
    with bench.serving_pool(""):
        bench.fio(("own", "calm", "--rw=write --bs=1M"))
    alone, beside, calmly = {}, {}, {}
    for name in "hardware", "rule":
        with bench.serving_pool(f"--policy {name}"):
            (alone[name],) = bench.fio(busy)
            beside[name], calmly[name] = bench.fio(busy, calm)
    for how, results in ("the other idles", alone), ("the other reads 200 times a second", beside):
        yield Figure(f"{how}: MiB/s of the busy one, isolated", results["hardware"].mib_per_s)
        yield Figure("... under `rule`", results["rule"].mib_per_s)
        yield Figure("... the gain", results["rule"].mib_per_s / results["hardware"].mib_per_s)
    yield Figure("the reader's P99 in ms, at its client, isolated", calmly["hardware"].p99_us / 1e3)
    yield Figure("... under `rule`", calmly["rule"].p99_us / 1e3)


def _rebuild(bench: Bench, target_ms: int) -> Iterator[Figure]:
    calm = ("own", "calm", "--rw=randread --bs=16k --rate_iops=100 --time_based --runtime=20")

    # Slowed, or the P99 at the client is that of waking a thread.
    bench.create(2, "512M", "--emulate --slowdown 4")
    bench.pool(f"volume add pool calm --size 256M --channels 1 --target {target_ms}ms")
    with bench.serving_pool(""):
        bench.fio(("own", "calm", "--rw=write --bs=1M --iodepth=4"))
    with bench.serving_pool(""):
        bench.pool("volume set pool calm --copies 2")
        (reader,) = bench.fio(calm)
        (volume,) = json.loads(bench.pool("status pool --json"))["volumes"]
    if volume["rebuilt_share"] is None:
        raise RunFailed("the rebuild ended before the measurement did")
    yield Figure(
        f"a target of {target_ms} ms: the P99 at the client over it",
        reader.p99_us / 1e3 / target_ms,
        most=1,
    )
    total = volume["total"]
    yield Figure("... % late in the server", 100 * total["violations"] / total["requests"], most=1)
    yield Figure("... MiB/s rebuilt, of a channel's 15.6", volume["rebuilt_share"] * 256 / 20)


def rebuild(bench: Bench) -> Iterator[Figure]:
    """emulated NAND, slowed 4 times: reads that take 1.3 ms alone, while their copy is rebuilt"""
    for target_ms in 8, 4:
        with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
            yield from _rebuild(Bench(bench.build, Path(folder)), target_ms)


def loan(bench: Bench) -> Iterator[Figure]:
    """emulated NAND, in real time: two fio tenants over NBD, with 2 channels each"""
    # In memory, so that the emulated timing is the only one.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield from _loan(Bench(bench.build, Path(folder)))
