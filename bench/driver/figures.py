"""From samples to ratios, their summaries and the verdicts on targets."""

from __future__ import annotations

import statistics
from dataclasses import dataclass

from .launch import Requests
from .measure import Measurements
from .model import Case, Comparison, Section, Statistic, Target

_MIB = 1 << 20


@dataclass(frozen=True)
class Cell:
    case: str
    step: str
    value: float
    seconds: dict[str, list[float]]  # of each contender, in each round
    requests: dict[str, Requests]  # of each contender whose requests were counted
    cut_off: list[str]  # the contenders that were, in some round
    wrong: list[str]  # the peers that gave wrong bytes, in some round


@dataclass(frozen=True)
class Series:
    """The cells of one comparison. It is complete if no cell and no peer is missing."""

    comparison: Comparison
    cells: list[Cell]
    complete: bool

    @property
    def is_upper_bound(self) -> bool:
        """A subject that was cut off counts at its limit, which flatters it."""
        return any(self.comparison.subject.name in cell.cut_off for cell in self.cells)

    @property
    def mean(self) -> float:
        return statistics.geometric_mean(cell.value for cell in self.cells)

    @property
    def worst(self) -> Cell:
        pick = max if self.comparison.measures_memory else min
        return pick(self.cells, key=lambda cell: cell.value)


@dataclass(frozen=True)
class Verdict:
    section: str
    figure: str
    required: str
    measured: float | None
    outcome: str


def _cell(results: Measurements, comparison: Comparison, case: Case, step: str) -> Cell | None:
    peers = [peer for peer in comparison.peers if peer not in results.absent]
    contenders = [comparison.subject, *peers]
    # Leaving out only the peer that failed would flatter the subject.
    if any((case, contender) not in results.rounds for contender in contenders):
        return None
    samples = {c: [round_[step] for round_ in results.rounds[case, c]] for c in contenders}
    seconds = {c.name: [sample.seconds for sample in samples[c]] for c in contenders}
    if comparison.measures_memory:
        value = max(sample.memory_bytes for sample in samples[comparison.subject]) / _MIB
    elif peers:
        value = statistics.median(min(theirs) / ours for ours, *theirs in zip(*seconds.values()))
    else:
        return None
    return Cell(
        case.label,
        step,
        value,
        seconds,
        requests={c.name: s.requests for c in contenders for s in samples[c] if s.requests},
        cut_off=[c.name for c in contenders if any(s.cut_off for s in samples[c])],
        wrong=[c.name for c in contenders if any(s.wrong for s in samples[c])],
    )


def series_of(results: Measurements, comparison: Comparison, cases: tuple[Case, ...]) -> Series:
    cells = [_cell(results, comparison, case, step) for case in cases for step in case.steps]
    complete = all(cells) and results.absent.isdisjoint(comparison.peers)
    return Series(comparison, [cell for cell in cells if cell], complete)


def judge(results: Measurements, section: Section, target: Target) -> Verdict:
    series = series_of(results, target.comparison, (target.case,) if target.case else section.cases)
    is_ceiling = target.comparison.measures_memory
    measured, outcome = None, "not judged"
    if series.cells:
        measured = series.mean if target.statistic is Statistic.MEAN else series.worst.value
        if series.complete:
            is_met = measured < target.bound if is_ceiling else measured >= target.bound
            outcome = "met" if is_met and not series.is_upper_bound else "missed"
    scope = f" of {target.case.label}" if target.case else ""
    return Verdict(
        section.name,
        f"{target.comparison.title}: {target.statistic.value}{scope}",
        f"under {target.bound:g} MiB" if is_ceiling else f"at least {target.bound:g}",
        measured,
        outcome,
    )
