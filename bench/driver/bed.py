"""A CephFS on this host, through scripts/cephfs.sh."""

from __future__ import annotations

import os
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .launch import Requests, RunFailed, RunSkipped, output_of
from .model import Cluster, Contender

_SCRIPT = str(Path(__file__).resolve().parents[2] / "scripts/cephfs.sh")
STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
# Ranks share the cores with Ceph's servers, and must not spin.
LAUNCHER_OPTIONS = (
    "--bind-to none --oversubscribe --allow-run-as-root --mca mpi_yield_when_idle 1 "
    "--mca pml ob1 --mca btl self,vader --mca btl_vader_single_copy_mechanism none"
)
# Open MPI 5 refuses this.
_LOOPBACK_ONLY = {"openmpi": ["--mca", "oob_tcp_if_include", "lo"]}


class Bed:
    """Starts at its first use, so that its servers disturb no run before that."""

    def __init__(self, clients: int) -> None:
        self._clients = clients
        self._parent: Path | None = None
        self._obstacle = ""

    def __enter__(self) -> Bed:
        return self

    def __exit__(self, *_: object) -> None:
        if self._parent is None:
            return
        # A Ctrl-C must wait until the mounts are gone.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            if self._folder.exists():
                subprocess.run([_SCRIPT, "down", self._folder], start_new_session=True, check=True)
            self._parent.rmdir()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)

    @property
    def _folder(self) -> Path:
        assert self._parent
        return self._parent / "bed"

    def start(self) -> None:
        """Tries only once. A machine that lacks something skips; any other trouble fails."""
        if self._parent is None:
            self._parent = Path(tempfile.mkdtemp(prefix="weir-bench-"))
            # With an owner, the bed also ends if the driver is killed outright.
            up = ["env", f"CEPHFS_OWNER={os.getpid()}", _SCRIPT, "up", "bed", str(self._clients)]
            try:
                output_of(up, str(self._parent))
            except RunSkipped as reason:
                self._obstacle = f"CephFS on one host: {reason}"
            except RunFailed:
                self._obstacle = "CephFS on one host: its test bed did not start"
                raise
        if self._obstacle:
            raise RunSkipped(self._obstacle)

    def first_mount(self, cluster: Cluster) -> Path:
        return self._folder / f"{cluster.mount}0"

    def rank_prefix(self, cluster: Cluster, subfolder: str) -> list[str]:
        """Runs a rank in a folder of the file system, as its own client has it."""
        enter = [_SCRIPT, "rank", str(self._folder), cluster.mount, str(cluster.ranks_per_client)]
        return [*enter, "env", f"--chdir={self._folder / 'fs' / subfolder}"]

    def command(
        self, mpiexec: str, contender: Contender, subfolder: str, program: Sequence[str]
    ) -> list[str]:
        cluster = contender.cluster
        assert cluster
        options = [*LAUNCHER_OPTIONS.split(), *_LOOPBACK_ONLY.get(contender.mpi or "", [])]
        rank = [*self.rank_prefix(cluster, subfolder), *program]
        return [mpiexec, *options, "-n", str(cluster.ranks), *rank]

    def requests(self) -> Requests:
        data, metadata = output_of([_SCRIPT, "requests", "."], str(self._folder)).split()
        return Requests(int(data), int(metadata))
