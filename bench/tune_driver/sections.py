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
_SEEDS = (11, 12, 13)  # none was looked at while the policy was made
_SECONDS, _INTERVAL_SECONDS = 20, 0.5


@dataclass(frozen=True)
class Bench:
    build: Path
    scratch: Path

    def tune(self, *arguments: object) -> list[str]:
        return [str(self.build / "bin/weir"), "tune", *map(str, arguments)]


def _ratios(rows: list[dict[str, Any]], who: str, peer: str) -> list[float]:
    return [row[who] / row[peer] for row in rows]


def _simulate(bench: Bench, clients: str, *options: object) -> list[dict[str, Any]]:
    rows = []
    for seed in _SEEDS:
        command = bench.tune("sim", "--json", "--tuned-clients", clients, "--seed", seed, *options)
        rows += json.loads(subprocess.check_output(command))["scenarios"]
    return rows


def _named(rows: list[dict[str, Any]], *prefixes: str) -> list[dict[str, Any]]:
    return [row for row in rows if row["name"].startswith(prefixes)]


def scenarios(bench: Bench) -> Iterator[Figure]:
    """simulated: the bundled scenarios, with 3 seeds, for each value of --tuned-clients"""
    for clients, target in (("some", 0.95), ("all", 0.98)):
        rows = _simulate(bench, clients)
        for who in ("default", "fixed_32", "dial") if clients == "some" else ():
            yield Figure(
                f"{who} over the best fixed", geometric_mean(_ratios(rows, who, "best_static"))
            )
        mean = geometric_mean(_ratios(rows, "weir", "best_static"))
        yield Figure(f"{clients}: weir over the best fixed", mean, target)
        for name, least in (("clocks-apart", 0.9), ("phases", 0.95)):
            worst = min(_ratios(_named(rows, name), "weir", "best_static"))
            yield Figure(f"{clients}: least of that in {name}", worst, least)
        yield Figure(
            f"{clients}: least over the default", min(_ratios(rows, "weir", "default")), 0.97
        )
        rich = [row for row in rows if row["best_static"] >= 1.75 * row["default"]]
        worst = min(_ratios(rich, "weir", "default"))
        yield Figure(f"{clients}: the same where the best fixed has 1.75", worst, 1.75)
        crowds = [row["latency_seconds"] for row in _named(rows, "clients-")]
        latency = geometric_mean(_ratios(crowds, "weir", "default"))
        yield Figure(f"{clients}: RPC latency in crowds, over the default's", latency, most=1.01)
        for name in ("clients-", "clocks-apart"):
            fairness = min(row["fairness"]["weir"] for row in _named(rows, name))
            yield Figure(f"{clients}: least Jain's index in {name.rstrip('-')}", fairness)
    partly = _named(rows, "half-tuned", "canaries")
    yield Figure(
        "partly tuned: least Jain's index", min(r["fairness"]["weir"] for r in partly), 0.95
    )
    yield Figure(
        "partly tuned: least over the default", min(_ratios(partly, "weir", "default")), 0.99
    )


def drawn(bench: Bench) -> Iterator[Figure]:
    """simulated: 40 scenarios drawn at random with each of 3 seeds"""
    for clients in ("some", "all"):
        rows = _simulate(bench, clients, "--random", 40)
        for who in ("default", "fixed_32", "dial") if clients == "some" else ():
            yield Figure(
                f"{who} over the best fixed", geometric_mean(_ratios(rows, who, "best_static"))
            )
            yield Figure(f"{who}: least over the default", min(_ratios(rows, who, "default")))
        mean = geometric_mean(_ratios(rows, "weir", "best_static"))
        yield Figure(f"{clients}: weir over the best fixed", mean, 0.95)
        yield Figure(
            f"{clients}: least over the default", min(_ratios(rows, "weir", "default")), 0.97
        )


def _errors(bench: Bench, sweep: Path) -> Any:
    return json.loads(subprocess.check_output((bench.build / "bench/calibrate", sweep)))


def calibration(bench: Bench) -> Iterator[Figure]:
    """the simulator's relative error against sweeps on emulated Lustre"""
    if not (_DATA / "sweep.csv").exists():
        raise SkippedError(f"sweep.csv is not in {_DATA}; set LUSTRE_DATA")
    errors = _errors(bench, _DATA / "sweep.csv")
    yield Figure("10 fitted workloads: median", errors["fitted"]["median"])
    yield Figure("5 held out: median", errors["held_out"]["median"], most=0.1)
    yield Figure("5 held out: ninth decile", errors["held_out"]["ninth_decile"])
    errors = _errors(bench, Path(__file__).parents[1] / "queues.csv")["all"]
    yield Figure("8 clients: median", errors["median"], most=0.1)
    yield Figure("8 clients: worst", max(errors["worst"].values()))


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
