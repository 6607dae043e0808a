"""The command bench/site: the comparison on a file system and with a launcher of the user's."""

from __future__ import annotations

import argparse
import os
import shlex
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from . import cases, counters, machine, report
from .launch import Launcher, Requests, mpi_launchers
from .main import positive, until_interrupted
from .measure import measure
from .model import Cluster, Comparison, Contender, Section
from .selection import narrowed

_PATHS_BYTES = 255  # that an option of the workload holds
_SUBFOLDER_BYTES = len("/tmp12345678:")
_EPILOG = """examples:
  bench/site build /scratch/me --launcher 'srun -N 8 -n 256' --scale 64
  bench/site build /mnt/first /mnt/second --launcher 'mpiexec -n 4' --ranks-per-mount 2

The launcher must pass standard input to rank 0, and the environment to all ranks. Each rank holds
the whole file in memory. Requests are those of this host's clients, so start this on a node of the
job. The exit status is 1 if a run fails, or if Weir gives wrong data."""


class _Mounts:
    """One folder, as each of several mounts shows it."""

    def __init__(self, folders: Sequence[Path], launcher: Sequence[str], kind: str) -> None:
        self._folders, self._launcher, self._kind = folders, launcher, kind

    def start(self) -> None:
        """They are mounted already."""

    def first_mount(self, cluster: Cluster) -> Path:
        return self._folders[0]

    def command(
        self, mpiexec: str, contender: Contender, subfolder: str, program: Sequence[str]
    ) -> list[str]:
        folders = ":".join(str(folder / subfolder) for folder in self._folders)
        assert contender.cluster
        ranks = contender.cluster.ranks_per_client
        return [*self._launcher, *program, f"folders={folders}", f"folder_ranks={ranks}"]

    def requests(self) -> Requests | None:
        if self._kind == "lustre":
            return counters.lustre_requests()
        return counters.nfs_requests(self._folders) if self._kind.startswith("nfs") else None


def _folder(text: str) -> Path:
    path = Path(text).resolve()
    if not path.is_dir() or not os.access(path, os.W_OK):
        raise argparse.ArgumentTypeError(f"{text}: not a folder that can be written")
    if ":" in str(path):
        raise argparse.ArgumentTypeError(f"{text}: its path may not hold a colon")
    return path


def _command(text: str) -> list[str]:
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"{text}: {error}") from None
    if not words or not shutil.which(words[0]):
        raise argparse.ArgumentTypeError(f"'{text}' does not start with a program")
    return words


def _hints(text: str) -> str:
    if not all("=" in hint for hint in text.split(",")):
        raise argparse.ArgumentTypeError(f"{text}: give each as KEY=VALUE")
    return text


def _are_one_folder(folders: Sequence[Path]) -> bool:
    with tempfile.NamedTemporaryFile(dir=folders[0]) as probe:
        return all((folder / Path(probe.name).name).exists() for folder in folders)


def _parser() -> argparse.ArgumentParser:
    rows = "".join(f"  {case.label}\n" for case in cases.SITE)
    parser = argparse.ArgumentParser(
        description="Measure Weir against the MPI's own MPI-IO on a shared file system.",
        epilog=f"rows:\n{rows}\nsteps: independent-write, collective-read and so on\n\n{_EPILOG}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("build", type=Path, metavar="BUILD_DIR", help="the folder in which Weir was built")
    add("folders", type=_folder, nargs="+", metavar="DIR",
        help="where the files go; or the same folder through each of several mounts on one host")
    add("--launcher", type=_command, required=True, metavar="COMMAND", help="starts the ranks")
    add("--mpi", metavar="NAME", help="the launcher's, if Weir was built for several: mpich, ...")
    add("--ranks-per-mount", type=positive, metavar="N", help="Weir takes them for one node")
    add("--scale", type=positive, default=1, metavar="N", help="makes the files N times as large")
    add("--hints", type=_hints, metavar="KEY=VALUE,...", help="for both contenders")
    add("--case", action="append", metavar="GLOB", help="only these rows, such as 'strided 64,*'")
    add("--step", action="append", metavar="GLOB", help="only these steps, such as '*-write'")
    add("--rounds", type=positive, default=3, metavar="N", help="default: %(default)s")
    add("--json", action="store_true", help="print JSON, with every round's times")
    return parser


def _section(options: argparse.Namespace, mpi: str, kind: str) -> Section:
    cluster = Cluster(kind, len(options.folders), options.ranks_per_mount or 1)
    hints = (f"hints={options.hints}",) if options.hints else ()
    nodes = (f"WEIR_RANKS_PER_NODE={options.ranks_per_mount}",) if options.ranks_per_mount else ()
    native = Contender("native", mpi, arguments=hints, cluster=cluster)
    weir = replace(native, name="Weir", preloads_weir=True, environment=nodes)
    rows = tuple(cases.scaled(case, options.scale) for case in cases.SITE)
    explanation = "Writes include a sync, and reads are cold."
    return Section("site", "On a site", explanation, rows, (Comparison(kind, weir, (native,)),))


def _choose_mpi(parser: argparse.ArgumentParser, options: argparse.Namespace) -> str:
    try:
        built = list(mpi_launchers(options.build))
    except OSError as error:
        parser.error(f"{error.filename}: {error.strerror}; run make build first")
    if options.mpi in built or (options.mpi is None and len(built) == 1):
        return str(options.mpi or built[0])
    parser.error(f"give --mpi with the launcher's MPI, one of: {', '.join(built)}")


def main() -> int:
    parser = _parser()
    options = parser.parse_intermixed_args()
    mpi = _choose_mpi(parser, options)
    if len(options.folders) > 1 and not options.ranks_per_mount:
        parser.error("with several mounts, give --ranks-per-mount")
    if sum(len(bytes(folder)) + _SUBFOLDER_BYTES for folder in options.folders) > _PATHS_BYTES:
        parser.error("the folders' paths are too long together; take folders nearer the root")
    if not _are_one_folder(options.folders):
        parser.error("the folders must be one and the same, seen through several mounts")
    setup = machine.describe(options.folders[0])
    whole = _section(options, mpi, setup["File system"])
    section = narrowed(whole, options.case or (), options.step or ())
    if not section.cases:
        labels = "; ".join(case.label for case in whole.cases)
        parser.error(f"--case and --step match nothing; the rows are: {labels}")
    setup.update(Launcher=shlex.join(options.launcher), Rounds=str(options.rounds))
    launcher = Launcher(options.build, options.folders[0], ranks=0)
    mounts = _Mounts(options.folders, options.launcher, setup["File system"])
    results = until_interrupted(lambda: measure([section], launcher, options.rounds, mounts))
    print((report.as_json if options.json else report.as_markdown)(results, [section], setup))
    return 1 if results.failures else 0
