"""Running every contender of a case in turn, round after round, so that drift hits all alike."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from .bed import Bed
from .launch import Launcher, RunFailed, RunSkipped, Sample
from .model import Case, Contender, Section
from .progress import Progress
from .stepping import Step, Storage, run_steps

# On shared storage a step is cut off some seconds after a multiple of the best peer's time.
_FIRST_LIMIT_S = 60
_LIMIT_FACTOR = 3
_PEER_GRACE_S = 2
_WEIR_GRACE_S = 20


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
    # Those on CephFS come last, so that the others have the host to themselves.
    return sorted(runs, key=lambda run: run[1].cluster is not None)


def _limit_s(results: Measurements, case: Case, contender: Contender, step: str) -> float:
    peers_s = [
        round_[step].seconds
        for (its_case, peer), rounds in results.rounds.items()
        if its_case == case and peer.cluster == contender.cluster and not peer.preloads_weir
        for round_ in rounds
    ]
    grace_s = _WEIR_GRACE_S if contender.preloads_weir else _PEER_GRACE_S
    return grace_s + _LIMIT_FACTOR * min(peers_s) if peers_s else _FIRST_LIMIT_S


def _run_shared(
    results: Measurements, launcher: Launcher, bed: Storage, case: Case, contender: Contender
) -> dict[str, Sample]:
    """Only the first round counts requests, and what it cuts off is not tried again."""
    earlier = results.rounds[case, contender]
    given_up = {name: s for first in earlier[:1] for name, s in first.items() if s.cut_off}
    steps = [
        Step(name, _limit_s(results, case, contender, name), counts_requests=not earlier)
        for name in case.steps
        if name not in given_up
    ]
    samples = run_steps(launcher, bed, case, contender, steps)
    wrong = [name for name, sample in samples.items() if sample.wrong]
    if wrong and contender.preloads_weir:
        raise RunFailed(f"wrong bytes in {', '.join(wrong)}")
    return given_up | samples


def measure(
    sections: Sequence[Section], launcher: Launcher, rounds: int, site: Storage | None = None
) -> Measurements:
    """Contenders with a cluster run on `site`, or else on a CephFS of this host."""
    results = Measurements()
    for section in sections:
        for comparison in section.comparisons:
            contenders = (comparison.subject, *comparison.peers)
            results.absent.update(c for c in contenders if not launcher.has_mpi_for(c))
    runs = _schedule(sections, rounds, results.absent)
    results.rounds = {run: [] for run in runs}
    clients = max((who.cluster.clients for _, who in runs if who.cluster), default=0)

    with Bed(clients) as bed, Progress(len(runs)) as progress:
        for case, contender in runs:
            progress.start(case.label, contender.name)
            if (case, contender) not in results.rounds:
                continue
            try:
                results.rounds[case, contender].append(
                    _run_shared(results, launcher, site or bed, case, contender)
                    if contender.cluster
                    else launcher.run(case, contender)
                )
            except RunSkipped as reason:
                del results.rounds[case, contender]
                if str(reason) not in results.skips:
                    results.skips.append(str(reason))
            except RunFailed as reason:
                del results.rounds[case, contender]
                where = f" ({contender.cluster.title})" if contender.cluster and not site else ""
                results.failures.append(f"{contender.name} on {case.label}{where}")
                progress.warn(f"{results.failures[-1]}: {reason}")
    return results
