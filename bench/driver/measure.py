"""Running every contender of a case in turn, round after round, so that drift hits all alike."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from .launch import Launcher, RunFailed, RunSkipped, Sample
from .model import Case, Contender, Section
from .progress import Progress


@dataclass
class Measurements:
    # For each round, the sample of each step. A contender that missed a round has no entry.
    rounds: dict[tuple[Case, Contender], list[dict[str, Sample]]] = field(default_factory=dict)
    absent: set[Contender] = field(default_factory=set)
    failures: list[str] = field(default_factory=list)
    skips: list[str] = field(default_factory=list)


def _schedule(
    sections: Sequence[Section], rounds: int, absent: set[Contender]
) -> list[tuple[Case, Contender]]:
    """Sections that share a case share its runs."""
    entrants: dict[Case, list[Contender]] = {}
    rounds_of: dict[Case, int] = {}
    for section in sections:
        for comparison in section.comparisons:
            if comparison.subject in absent:
                continue
            for case in section.cases:
                entrants.setdefault(case, []).extend((*comparison.peers, comparison.subject))
                rounds_of[case] = 1 if comparison.measures_memory else rounds

    runs: list[tuple[Case, Contender]] = []
    for case, contenders in entrants.items():
        order = [contender for contender in dict.fromkeys(contenders) if contender not in absent]
        for _ in range(rounds_of[case]):
            runs.extend((case, contender) for contender in order)
            order.reverse()  # so that nobody always follows the same neighbour
    return runs


def measure(sections: Sequence[Section], launcher: Launcher, rounds: int) -> Measurements:
    results = Measurements()
    for section in sections:
        for comparison in section.comparisons:
            contenders = (comparison.subject, *comparison.peers)
            results.absent.update(c for c in contenders if not launcher.has_mpi_for(c))
    runs = _schedule(sections, rounds, results.absent)
    results.rounds = {run: [] for run in runs}

    with Progress(len(runs)) as progress:
        for case, contender in runs:
            progress.start(case.label, contender.name)
            if (case, contender) not in results.rounds:
                continue
            try:
                results.rounds[case, contender].append(launcher.run(case, contender))
            except RunSkipped as reason:
                del results.rounds[case, contender]
                if str(reason) not in results.skips:
                    results.skips.append(str(reason))
            except RunFailed as reason:
                del results.rounds[case, contender]
                results.failures.append(f"{contender.name} on {case.label}")
                progress.warn(f"{results.failures[-1]}: {reason}")
    return results
