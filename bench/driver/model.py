"""The terms in which the benchmark is declared."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum


class Program(Enum):
    """A path in the build folder, or a script of the driver."""

    WORKLOAD = "bench/workload-{mpi}"
    MESSAGES = "bench/messages-{mpi}"
    ROWS = "rows.py"
    LIST_IO = "bench/list-io"
    CHECKPOINT = "examples/checkpoint-{mpi}"


@dataclass(frozen=True)
class Case:
    """One start of a program. A step is VARIANT-OPERATION, such as collective-write."""

    label: str
    program: Program
    arguments: tuple[str, ...]
    steps: tuple[str, ...]


@dataclass(frozen=True)
class Cluster:
    """Ranks on the clients of a shared file system."""

    mount: str  # of the CephFS: cached or uncached by the kernel
    clients: int
    ranks_per_client: int

    @property
    def ranks(self) -> int:
        return self.clients * self.ranks_per_client

    @property
    def title(self) -> str:
        return f"CephFS on one host, {self.mount}, {self.ranks} ranks on {self.clients} clients"


@dataclass(frozen=True)
class Contender:
    """One way to serve a case."""

    name: str
    mpi: str | None = None
    preloads_weir: bool = False
    environment: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ()
    cluster: Cluster | None = None  # None: the local file system


@dataclass(frozen=True)
class Comparison:
    """Gives the fastest peer's time over the subject's; with no peers, the subject's extra MiB."""

    title: str
    subject: Contender
    peers: tuple[Contender, ...] = ()

    @property
    def measures_memory(self) -> bool:
        return not self.peers


class Statistic(Enum):
    MEAN = "geometric mean"
    WORST = "worst cell"


@dataclass(frozen=True)
class Target:
    """A floor for a ratio, or a ceiling for memory; over one case, or else over all."""

    comparison: Comparison
    statistic: Statistic
    bound: float
    case: Case | None = None


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    explanation: str
    cases: tuple[Case, ...]
    comparisons: tuple[Comparison, ...]
    targets: tuple[Target, ...] = ()
