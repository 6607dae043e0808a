"""Memory files whose disk is CephFS, against the faster stock MPI-IO."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from driver.bed import LAUNCHER_OPTIONS, Bed
from driver.launch import RunSkipped, mpi_launchers, output_of, rows_command
from driver.model import Cluster
from driver.survey import Figure, SkippedError

from .sections import TURNS, Bench, Times, read_times

_CLUSTER = Cluster("uncached", clients=2, ranks_per_client=2)
_STOCK = ("OMPI_MCA_io=^ompio", "OMPI_MCA_io=ompio")
_ASYNC = "WEIR_MEM_WRITEBACK=async"
_KEEP = "WEIR_MEM_KEEP=true"


@dataclass(frozen=True)
class _Jobs:
    bench: Bench
    bed: Bed

    def run(self, variable: str, *commands: list[str]) -> Times:
        """One job after another on the same files; under Weir unless `variable` selects a peer."""
        mpiexec = mpi_launchers(self.bench.build)["openmpi"][0]
        launcher = [mpiexec, *LAUNCHER_OPTIONS.split(), "-n", str(_CLUSTER.ranks)]
        weir = [] if variable in _STOCK else [self.bench.weir, "run", "--mem", "data"]
        with (
            tempfile.TemporaryDirectory(dir="/dev/shm") as fragments,
            tempfile.TemporaryDirectory(dir=self.bed.first_mount(_CLUSTER)) as folder,
        ):
            rank = [*self.bed.rank_prefix(_CLUSTER, Path(folder).name), *variable.split()]
            rank += [f"WEIR_MEM_DIR={fragments}"]
            rank += [f"WEIR_RANKS_PER_NODE={_CLUSTER.ranks_per_client}"]
            outputs = [output_of([*launcher, *rank, *weir, *each], "/") for each in commands]
        return read_times("".join(outputs))

    def checkpoints(self, arguments: str) -> list[str]:
        program = self.bench.build.resolve() / "bench/checkpoints-openmpi"
        return [str(program), "share=64M", *arguments.split()]

    def gain(self, step: str, variable: str, *commands: list[str]) -> float:
        peers = [sum(self.run(peer, *commands)[step]) for peer in _STOCK]
        return min(peers) / sum(self.run(variable, *commands)[step])

    def later_gain(self) -> float:
        loop = self.checkpoints("rounds=4 sync=yes checkpoint")
        *peers, own = (sum(self.run(each, loop)["checkpoint"][1:]) for each in (*_STOCK, ""))
        return min(peers) / own

    def stall_gain(self) -> float:
        """The work between two checkpoints takes about four times as long as a stock one."""
        loop = "rounds=6 sweeps=250 checkpoint"
        peers = [self.run(peer, self.checkpoints(f"sync=yes {loop}")) for peer in _STOCK]
        own = self.run(_ASYNC, self.checkpoints(loop))
        return min(sum(peer["checkpoint"]) for peer in peers) / sum(own["checkpoint"])


def cephfs(bench: Bench) -> Iterator[Figure]:
    """CephFS on one host, 4 ranks on 2 clients, 256 MiB: the faster stock MPI-IO over Weir"""
    if "openmpi" not in bench.mpis():
        raise SkippedError("this build has no openmpi")
    rows = rows_command()
    with Bed(_CLUSTER.clients) as bed:
        try:
            bed.start()
        except RunSkipped as reason:
            raise SkippedError(reason) from None
        jobs = _Jobs(bench, bed)
        once = jobs.checkpoints("rounds=1 sync=yes checkpoint")
        unread = jobs.checkpoints("rounds=1 sync=yes unread=yes checkpoint")
        restart = unread, jobs.checkpoints("rounds=1 restart")
        syncs = jobs.checkpoints("rounds=100 sync=yes syncs")
        h5py = partial(jobs.gain, "rows", "", [*rows, "rows"])
        figures: tuple[tuple[str, float | None, Callable[[], float] | None], ...] = (
            ("h5py's rows of an 8 MiB matrix", 8, h5py if rows else None),
            ("a contiguous checkpoint, with sync", 0.9, lambda: jobs.gain("checkpoint", "", once)),
            ("the same job's next three", None, jobs.later_gain),
            ("a restart from kept fragments", 4, lambda: jobs.gain("restart", _KEEP, *restart)),
            ("async: the stall in 6 checkpoints", 5, jobs.stall_gain),
            ("100 syncs, each after 1 MiB", 0.8, lambda: jobs.gain("syncs", "", syncs)),
        )
        for name, least, turn in figures:
            if turn:
                yield Figure(name, median(turn() for _ in range(TURNS)), least)
