"""What is measured. Contenders take turns, and a figure is the median of the turns' ratios."""

from __future__ import annotations

import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from driver.launch import mpi_launchers, output_of
from driver.survey import Figure, SkippedError

TURNS = 3
_SHARE_MIB = 128
_TMPFS = "/dev/shm"
_NEVER = "WEIR_MEM_WRITEBACK=never"
_ASYNC = "WEIR_MEM_WRITEBACK=async"
_APART = "WEIR_RANKS_PER_NODE=1"
_STOCK = {
    "ROMIO": ("mpich", ""),
    "OMPIO": ("openmpi", "OMPI_MCA_io=ompio"),
}

Times = dict[str, list[float]]


def read_times(output: str) -> Times:
    times: Times = {}
    for line in output.splitlines():
        _, step, seconds, _ = line.split()
        times.setdefault(step, []).append(float(seconds))
    return times


@dataclass(frozen=True)
class Bench:
    build: Path
    scratch: Path

    @property
    def weir(self) -> str:
        return str(self.build.resolve() / "bin/weir")

    def mpis(self) -> list[str]:
        return list(mpi_launchers(self.build))

    def run(
        self,
        mpi: str,
        arguments: str,
        variables: str = "",
        *,
        ranks: int = 2,
        where: str | Path | None = None,
        afterwards: Callable[[str, str], None] | None = None,
    ) -> Times:
        """Under Weir if the arguments name a memory file. `variables` go to the ranks."""
        launchers = mpi_launchers(self.build)
        if mpi not in launchers:
            raise SkippedError(f"this build has no {mpi}")
        program = str(self.build.resolve() / f"bench/checkpoints-{mpi}")
        with (
            tempfile.TemporaryDirectory(dir=_TMPFS) as fragments,
            tempfile.TemporaryDirectory(dir=where or self.scratch) as folder,
        ):
            command = [*launchers[mpi], "-n", str(ranks), "env", f"WEIR_MEM_DIR={fragments}"]
            command += variables.split() + ([self.weir, "run"] if "mem:" in arguments else [])
            command += [program, f"share={_SHARE_MIB}M", *arguments.split()]
            times = read_times(output_of(command, folder))
            if afterwards:
                afterwards(fragments, folder)
        return times

    def stock(self, arguments: str, where: str | None = None) -> list[Times]:
        return [
            self.run(mpi, arguments, variables, where=where)
            for mpi, variables in _STOCK.values()
            if mpi in self.mpis()
        ]


def _medians(turn: Callable[[], dict[str, float]]) -> dict[str, float]:
    turns = [turn() for _ in range(TURNS)]
    return {name: median(each[name] for each in turns) for name in turns[0]}


def _in_all(times: Times, *steps: str) -> float:
    return sum(sum(times[step]) for step in steps)


def stall(bench: Bench) -> Iterator[Figure]:
    """async: 16 checkpoints of 256 MiB to disk, between bursts of work that keep both cores busy"""
    loop = "rounds=16 sweeps=40"

    def turn() -> dict[str, float]:
        peers = bench.stock(f"{loop} sync=yes checkpoint")
        own = bench.run(bench.mpis()[0], f"{loop} file=mem:data checkpoint", _ASYNC)

        def gain(*steps: str) -> float:
            return min(_in_all(peer, *steps) for peer in peers) / _in_all(own, *steps)

        return {
            "stall, open to close: stock with sync over Weir": gain("checkpoint"),
            "with the wait in MPI_Finalize": gain("checkpoint", "finalize"),
            "the whole run": gain("compute", "checkpoint", "finalize"),
            "seconds of work between checkpoints": median(own["compute"]),
            "seconds for a stock checkpoint": min(median(peer["checkpoint"]) for peer in peers),
        }

    for name, value in _medians(turn).items():
        yield Figure(name, value, 5 if name.startswith("stall") else None)


def repeated(bench: Bench) -> Iterator[Figure]:
    """checkpoints of 256 MiB on one node, with write-back off"""
    for how, arguments in ("truncated first", ""), ("overwritten", "overwrite=yes"):

        def turn(arguments: str = arguments) -> dict[str, float]:
            peers = bench.stock(f"{arguments} checkpoint", _TMPFS)
            own = bench.run(bench.mpis()[0], f"{arguments} file=mem:data checkpoint memcpy", _NEVER)
            seconds = median(own["checkpoint"])
            return {
                "stock": min(median(peer["checkpoint"]) for peer in peers) / seconds,
                "memcpy": median(own["memcpy"]) / seconds,
                "rate": 2 * _SHARE_MIB / 1024 / seconds,
                "first": own["checkpoint"][0] / seconds,
            }

        found = _medians(turn)
        least = None if arguments else 2
        yield Figure(f"{how}: stock on tmpfs over Weir", found["stock"], least)
        yield Figure(f"{how}: of memcpy's rate", found["memcpy"], 0.5)
        yield Figure(f"{how}: GiB/s", found["rate"])
        yield Figure(f"{how}: the first checkpoint over a later one", found["first"])


def remote(bench: Bench) -> Iterator[Figure]:
    """simulated nodes: reading another's 128 MiB in 1 MiB pieces, as a share of MPI_Get's rate"""
    for name, mpi, variables in (
        ("MPICH, TCP", "mpich", "MPIR_CVAR_NOLOCAL=1 UCX_TLS=tcp,self UCX_NET_DEVICES=lo"),
        ("MPICH, shared memory", "mpich", ""),
        ("Open MPI, shared memory", "openmpi", ""),
    ):

        def turn(mpi: str = mpi, variables: str = variables) -> dict[str, float]:
            peer = bench.run(mpi, "get", variables)
            own = bench.run(mpi, "file=mem:data read", f"{variables} {_APART} {_NEVER}")
            return {"ratio": median(peer["get"]) / median(own["read"])}

        if mpi in bench.mpis():
            yield Figure(name, _medians(turn)["ratio"], 0.8)


def parity(bench: Bench) -> Iterator[Figure]:
    """4 simulated nodes: checkpoints of 512 MiB, with write-back off"""
    held: dict[str, int] = {}

    def seconds(kind: str) -> float:
        def weigh(fragments: str, folder: str) -> None:
            held[kind] = sum(path.stat().st_blocks for path in Path(fragments).rglob("*"))
            shown = subprocess.check_output(
                ["env", f"WEIR_MEM_DIR={fragments}", bench.weir, "mem", "ls", "--json", folder]
            )
            if json.loads(shown)["files"][0]["protection"] != kind:
                raise SkippedError(f"the file did not get its {kind}")

        variables = f"{_APART} {_NEVER} WEIR_MEM_REDUNDANCY={kind} OMPI_MCA_mpi_yield_when_idle=1"
        arguments = "file=mem:data checkpoint"
        # Of the two MPIs, only Open MPI gives a core away while it waits.
        return median(
            bench.run("openmpi", arguments, variables, ranks=4, afterwards=weigh)["checkpoint"]
        )

    found = _medians(lambda: {kind: seconds(kind) for kind in ("none", "parity", "mirror")})
    yield Figure("parity: % more memory", 100 * (held["parity"] / held["none"] - 1), most=40)
    yield Figure("mirror: % more memory", 100 * (held["mirror"] / held["none"] - 1))
    for kind, value in found.items():
        yield Figure(f"{kind}: seconds for a checkpoint", value)
