"""Starting one program on one contender, and reading its figures."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import statistics
import subprocess
import tempfile
from dataclasses import astuple, dataclass
from functools import cache
from pathlib import Path

from .model import Case, Contender, Program

DEADLINE_S = 300
_SKIPPED_STATUS = 77
# Settings of the caller's that would change what a contender is.
_HIDDEN_VARIABLES = ("WEIR_", "ROMIO_", "LD_PRELOAD", "OMPI_MCA_io", "MPIR_CVAR_NOLOCAL",
                     "MPICH_MPIIO_", "PNETCDF_")
# Both MPIs get a core for each rank, and shared memory for their messages.
_LAUNCHER_OPTIONS = {
    "mpich": "-bind-to core -genv UCX_TLS sm,self",
    "openmpi": "--bind-to core:overload-allowed --oversubscribe --allow-run-as-root "
    "--mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo",
    "openmpi5": "--bind-to core:overload-allowed --oversubscribe --allow-run-as-root "
    "--mca pml ob1 --mca btl self,sm",
}


class RunFailed(Exception):
    """A program crashed, hung or gave wrong bytes."""


class RunSkipped(Exception):
    """This machine or build cannot make the measurement."""


@dataclass(frozen=True)
class Requests:
    """What a file system's servers have served."""

    data: int
    metadata: int
    locks: int | None = None  # None: they are not counted apart
    callbacks: int | None = None  # in which a server asks for a lock back

    def since(self, earlier: Requests) -> Requests:
        pairs = zip(astuple(self), astuple(earlier))
        data, metadata, locks, callbacks = (now and now - then for now, then in pairs)
        return Requests(data, metadata, locks, callbacks)

    def __str__(self) -> str:
        return "+".join(str(count) for count in astuple(self) if count is not None)


@dataclass(frozen=True)
class Sample:
    """A step's median time over its repetitions, and its peak of extra memory."""

    seconds: float
    memory_bytes: int
    requests: Requests | None = None
    cut_off: bool = False  # it would have taken longer than `seconds`
    wrong: bool = False


def mpi_launchers(build: Path) -> dict[str, list[str]]:
    """Each MPI's mpiexec, with its options."""
    lines = (build / "bench/launchers.txt").read_text().splitlines()
    pairs = (line.split("=", 1) for line in lines)
    return {mpi: [mpiexec, *_LAUNCHER_OPTIONS[mpi].split()] for mpi, mpiexec in pairs}


@cache
def rows_command() -> tuple[str, ...]:
    """Empty if no Python has a parallel h5py."""
    probe = "import h5py, mpi4py; assert h5py.get_config().mpi"
    for python in filter(None, ("/usr/bin/python3", shutil.which("python3"))):
        command = ["env", "H5PY_ALWAYS_USE_MPI=1", python, "-c", probe]
        if subprocess.run(command, capture_output=True, check=False).returncode == 0:
            return python, str(Path(__file__).with_name(Program.ROWS.value))
    return ()


class Launcher:
    def __init__(self, build: Path, folder: Path, ranks: int) -> None:
        self._build = build.resolve()
        self._folder = folder
        self._ranks = ranks
        self._mpiexec = mpi_launchers(build)

    def has_mpi_for(self, contender: Contender) -> bool:
        return contender.mpi is None or contender.mpi in self._mpiexec

    def run(self, case: Case, contender: Contender) -> dict[str, Sample]:
        command = self._command(case, contender)
        with tempfile.TemporaryDirectory(prefix="weir-bench-", dir=self._folder) as folder:
            output = output_of(command, folder)
        read = _read_checkpoint if case.program is Program.CHECKPOINT else read_samples
        samples = read(output)
        if set(case.steps) - set(samples):
            raise RunFailed(f"figures are missing from the output of {shlex.join(command)}")
        return samples

    def _built(self, relative: str) -> str:
        if not (self._build / relative).exists():
            raise RunSkipped(f"{relative} has not been built")
        return str(self._build / relative)

    def mpiexec_of(self, contender: Contender) -> str:
        assert contender.mpi
        return self._mpiexec[contender.mpi][0]

    def rank_command(self, case: Case, contender: Contender) -> list[str]:
        if case.program is not Program.ROWS:
            program: tuple[str, ...] = (self._built(case.program.value.format(mpi=contender.mpi)),)
        elif not (program := rows_command()):
            raise RunSkipped("no Python has a parallel h5py")
        steps = () if case.program is Program.CHECKPOINT else case.steps
        command = [*program, *contender.arguments, *case.arguments, *steps]
        if contender.preloads_weir:
            library = self._built("lib/weir/libweir-late.so")
            command = ["env", f"LD_PRELOAD={library}", *command]
        return command

    def _command(self, case: Case, contender: Contender) -> list[str]:
        command = self.rank_command(case, contender)
        if contender.mpi is None:
            return command
        launcher = self._mpiexec[contender.mpi]
        return ["env", *contender.environment, *launcher, "-n", str(self._ranks), *command]


def clean_environment() -> dict[str, str]:
    return {k: v for k, v in os.environ.items() if not k.startswith(_HIDDEN_VARIABLES)}


def require_success(command: list[str], status: int, complaints: str) -> None:
    if status == _SKIPPED_STATUS:
        raise RunSkipped(complaints.strip().partition("\n")[0])
    if status != 0:
        raise RunFailed(f"status {status}: {shlex.join(command)}\n{complaints.strip()}")


def output_of(command: list[str], folder: str) -> str:
    with subprocess.Popen(
        command,
        cwd=folder,
        env=clean_environment(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
    ) as process:
        try:
            output, complaints = process.communicate(timeout=DEADLINE_S)
        except subprocess.TimeoutExpired:
            raise RunFailed(f"no end after {DEADLINE_S} s: {shlex.join(command)}") from None
        finally:
            # Unlike SIGKILL, this lets mpiexec take its ranks with it.
            process.terminate()
    require_success(command, process.returncode, complaints)
    return output


def _read_checkpoint(output: str) -> dict[str, Sample]:
    steps = {"checkpoint": "collective-write", "restart": "collective-read"}
    timings = re.findall(r"^(checkpoint|restart) +([\d.]+) s", output, re.MULTILINE)
    return {steps[phase]: Sample(float(seconds), 0) for phase, seconds in timings}


def read_samples(output: str) -> dict[str, Sample]:
    repetitions: dict[str, list[Sample]] = {}
    for line in output.splitlines():
        if line.startswith("timed "):
            _, step, seconds, memory_bytes = line.split()
            repetitions.setdefault(step, []).append(Sample(float(seconds), int(memory_bytes)))
    return {
        step: Sample(
            statistics.median(sample.seconds for sample in samples),
            max(sample.memory_bytes for sample in samples),
        )
        for step, samples in repetitions.items()
    }
