"""What the analysis finds of the troubles that `weir logs demo` plants."""

from __future__ import annotations

import csv
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from driver.survey import Figure

from .bench import Bench

Rows = list[dict[str, Any]]

_SEEDS = range(101, 111)
_MONTHS = 3
_DAY = 86400


def _score_regressions(found: Rows, planted: Rows, tally: Counter[str]) -> None:
    """One is right if it names the application, and the date lies between the last fast run and
    the first slow one, give or take a day."""

    def matches(row: dict[str, Any], truth: dict[str, Any]) -> bool:
        dated = row["last_fast"] - _DAY <= int(truth["start"]) <= row["start"] + _DAY
        return bool(row["app"] == truth["name"] and dated)

    tally["regressions planted"] += len(planted)
    tally["regressions recalled"] += sum(any(matches(r, t) for r in found) for t in planted)
    tally["regressions found"] += len(found)
    tally["regressions right"] += sum(any(matches(r, t) for t in planted) for r in found)


def _score_incidents(found: Rows, planted: Rows, tally: Counter[str]) -> None:
    """One is right if it names the file system and overlaps in time. A second one is false."""
    tally["incidents planted"] += len(planted)
    tally["incidents found"] += len(found)
    for truth in planted:
        start, end, target = int(truth["start"]), int(truth["end"]), int(truth["target"])
        rows = [
            r
            for r in found
            if r["mount"] == truth["name"] and r["start"] < end and r["end"] > start
        ]
        tally["incidents recalled"] += bool(rows)
        tally["incidents right"] += bool(rows)
        tally["targets planted"] += target >= 0
        tally["targets named"] += any(row["target"] == target for row in rows)


def _score_runs(found: Rows, planted: Rows, incidents: Rows, tally: Counter[str]) -> None:
    """A run that was slow through a planted incident counts neither way."""
    names = {truth["name"] for truth in planted}
    right = sum(row["file"] in names for row in found)
    wrong = sum(
        not any(
            t["name"] == row["mount"] and int(t["start"]) <= row["start"] < int(t["end"])
            for t in incidents
        )
        for row in found
        if row["file"] not in names
    )
    tally["slow runs planted"] += len(names)
    tally["slow runs recalled"] += right
    tally["slow runs found"] += right + wrong
    tally["slow runs right"] += right


def _score_culprits(suspects: Rows, planted: Rows, tally: Counter[str]) -> None:
    """One whose incident was not found is missed."""
    for truth in planted:
        start, end = int(truth["start"]), int(truth["end"])
        places = [
            row["place"]
            for row in suspects
            if str(row["jobid"]) == truth["name"] and row["start"] < end and row["end"] > start
        ]
        tally["culprits planted"] += 1
        tally["culprits first"] += 1 in places
        tally["culprits in three"] += any(place <= 3 for place in places)


def _score(bench: Bench, folder: Path, tally: Counter[str]) -> None:
    with (folder / "planted.csv").open(encoding="utf-8") as stream:
        truths = list(csv.DictReader(stream))
    regressions, incidents, runs, culprits = (
        [row for row in truths if row["kind"] == kind]
        for kind in ("regression", "incident", "run", "culprit")
    )
    times = 'epoch(start_time) AS start, epoch(end_time) AS "end"'
    slow = f"SELECT DISTINCT file, mount, {times} FROM members WHERE slow"
    slowdowns = f"SELECT app, epoch(last_fast_time) AS last_fast, {times} FROM slowdowns"
    _score_regressions(bench.query(folder, slowdowns), regressions, tally)
    _score_incidents(
        bench.query(folder, f"SELECT mount, target, {times} FROM incidents"), incidents, tally
    )
    _score_runs(bench.query(folder, slow), runs, incidents, tally)
    suspects = (
        f"SELECT jobid, place, {times} FROM suspects JOIN incidents USING (start_time, mount)"
    )
    _score_culprits(bench.query(folder, suspects), culprits, tally)


def _measure(bench: Bench, runs_a_month: int, judged: bool) -> Iterator[Figure]:
    tally: Counter[str] = Counter()
    for seed in _SEEDS:
        folder = bench.scratch / str(seed)
        size = ("--runs", runs_a_month * _MONTHS, "--days", 30 * _MONTHS)
        bench.logs("demo", "-o", folder, "--seed", seed, *size)
        _score(bench, folder, tally)
    least = 0.9 if judged else None
    for kind in ("regressions", "incidents", "slow runs"):
        count = tally[f"{kind} planted"]
        yield Figure(
            f"{kind}: precision", tally[f"{kind} right"] / max(tally[f"{kind} found"], 1), least
        )
        yield Figure(f"{kind}: recall of {count}", tally[f"{kind} recalled"] / count, least)
    false = tally["incidents found"] - tally["incidents right"]
    yield Figure("false incidents a month", false / (len(_SEEDS) * _MONTHS), most=1)
    count = tally["targets planted"]
    yield Figure(f"slow targets: recall of {count}", tally["targets named"] / count)
    count = tally["culprits planted"]
    yield Figure(f"culprits: first suspect, of {count}", tally["culprits first"] / count)
    yield Figure("culprits: among the first three", tally["culprits in three"] / count, least)


def planted(bench: Bench) -> Iterator[Figure]:
    """planted troubles in 10 synthetic quarters of 20,000 runs a month"""
    return _measure(bench, 20_000, judged=True)


def sparse(bench: Bench) -> Iterator[Figure]:
    """the same with 2,000 runs a month, where an incident may touch only five"""
    return _measure(bench, 2_000, judged=False)
