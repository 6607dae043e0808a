"""What is measured."""

from __future__ import annotations

import json
import os
import re
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from driver.survey import Figure, SkippedError

from .client import Load, Osc

_DATA = Path(os.environ.get("LUSTRE_DATA", Path(__file__).resolve().parents[3] / "shared/lustre"))
_SEEDS = 3
_SECONDS, _INTERVAL_SECONDS = 20, 0.5


@dataclass(frozen=True)
class Bench:
    build: Path
    scratch: Path

    def tune(self, *arguments: object) -> list[str]:
        return [str(self.build / "bin/weir"), "tune", *map(str, arguments)]


def _ratios(rows: list[dict[str, Any]], who: str, peer: str) -> list[float]:
    return [row[who] / row[peer] for row in rows]


def scenarios(bench: Bench) -> Iterator[Figure]:
    """simulated: throughput in all scenarios, with 3 seeds"""
    rows = []
    for seed in range(1, _SEEDS + 1):
        shown = subprocess.check_output(bench.tune("sim", "--json", "--seed", seed))
        rows += json.loads(shown)["scenarios"]
    calm = [row["without_swamping"] for row in rows]
    for title, part in (("", rows), (", without swamping", calm)):
        for who in ("default", "fixed_32", "dial", "weir"):
            mean = geometric_mean(_ratios(part, who, "best_static"))
            yield Figure(f"{who} over the best fixed{title}", mean, 0.95 if who == "weir" else None)
        phases = [row for row in part if row["name"].startswith("phases")]
        least = min(_ratios(phases, "weir", "best_static"))
        yield Figure(f"least of that where phases change{title}", least, 1)
        yield Figure(f"least over the default{title}", min(_ratios(part, "weir", "default")), 0.97)
        rich = [row for row in part if row["best_static"] >= 1.75 * row["default"]]
        least = min(_ratios(rich, "weir", "default"))
        yield Figure(f"the same where the best fixed has 1.75{title}", least, 1.75)
    swamped = [row for row in rows if row["fixed_32"] < 0.9 * row["without_swamping"]["fixed_32"]]
    yield Figure("swamped: least over fixed 32", min(_ratios(swamped, "weir", "fixed_32")), 1)
    latency = max(_ratios([row["latency_seconds"] for row in swamped], "weir", "fixed_32"))
    yield Figure("swamped: most RPC latency over fixed 32's", latency, most=0.5)
    for name in ("clients-1024", "clocks-apart", "half-tuned"):
        fairness = min(row["fairness"]["weir"] for row in rows if row["name"] == name)
        yield Figure(f"Jain's fairness in {name}", fairness)


def calibration(bench: Bench) -> Iterator[Figure]:
    """the simulator's relative error against a sweep on emulated Lustre"""
    if not (_DATA / "sweep.csv").exists():
        raise SkippedError(f"sweep.csv is not in {_DATA}; set LUSTRE_DATA")
    command = (bench.build / "bench/calibrate", _DATA / "sweep.csv")
    errors = json.loads(subprocess.check_output(command))
    yield Figure("10 fitted workloads: median", errors["fitted"]["median"])
    yield Figure("5 held out: median", errors["held_out"]["median"], most=0.1)
    yield Figure("5 held out: ninth decile", errors["held_out"]["ninth_decile"])


def _daemon_cost(bench: Bench, count: int, busy: int, policy: str) -> tuple[float, float]:
    """Seconds of CPU in each second, and peak bytes."""
    root = bench.scratch / f"{count}-{policy}"
    oscs = [Osc(root, index) for index in range(count)]
    for osc in oscs[:busy]:
        osc.busy = True
    command = bench.tune("run", "--root", root, "--policy", policy, "--metrics", root / "metrics")
    with Load(oscs, 0.1), subprocess.Popen(command, stdout=subprocess.DEVNULL) as daemon:
        time.sleep(_SECONDS)
        cpu_ns = int(Path(f"/proc/{daemon.pid}/schedstat").read_text().split()[0])
        peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{daemon.pid}/status").read_text())
        daemon.terminate()
    if daemon.returncode != 0:
        raise subprocess.CalledProcessError(daemon.returncode, command)
    return cpu_ns / 1e9 / _SECONDS, 1024 * int(peak[0])


def cost(bench: Bench) -> Iterator[Figure]:
    """the daemon on plain files, with its log, state and metrics"""
    for policy in ("weir", "dial"):
        share, _ = _daemon_cost(bench, 50, 50, policy)
        milliseconds = 1000 * share * _INTERVAL_SECONDS / 50
        yield Figure(f"{policy}: ms for each active OSC and interval", milliseconds, most=1)
    share, peak_bytes = _daemon_cost(bench, 1000, 10, "weir")
    yield Figure("1,000 OSCs, 10 active: percent of a core", 100 * share, most=2)
    yield Figure("1,000 OSCs, 10 active: MB", peak_bytes / 1e6, most=20)
