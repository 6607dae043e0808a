"""Real mounts of one Lustre file system on this node. Each stands for a client."""

from __future__ import annotations

import os
import re
import subprocess
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from driver.survey import SkippedError

_PLACES = ("sys/fs/lustre", "proc/fs/lustre", "sys/kernel/debug/lustre")


class Mount:
    def __init__(self, path: str) -> None:
        self.path = Path(path)
        self.instance = subprocess.check_output(["lfs", "getname", "-i", path], text=True).strip()

    def _find(self, pattern: str) -> list[Path]:
        return [found for place in _PLACES for found in Path("/", place).glob(pattern)]

    def files(self, name: str) -> list[Path]:
        """Of a parameter such as osc.stats."""
        kind, file = name.split(".")
        return self._find(f"{kind}/*-{self.instance}/{file}")

    def tally(self, name: str, counter: str) -> tuple[int, int]:
        """A counter's samples and their sum, over the devices."""
        text = "".join(path.read_text() for path in self.files(name))
        rows = re.findall(rf"^{counter} +(\d+) samples \S+ \d+ \d+ (\d+)", text, re.MULTILINE)
        return sum(int(row[0]) for row in rows), sum(int(row[1]) for row in rows)

    def server_modify_limit(self) -> int:
        return int(re.findall(r"max_mod_rpcs: (\d+)", self.files("mdc.import")[0].read_text())[0])

    def drop_caches(self) -> None:
        """By giving up its locks."""
        os.sync()
        for path in self._find(f"ldlm/namespaces/*-{self.instance}/lru_size"):
            path.write_text("clear")

    def alone_under(self, root: Path) -> Path:
        """Makes a tree for --root in which this is the only mount."""
        for device in self._find(f"*/*-{self.instance}"):
            link = root / device.relative_to("/")
            link.parent.mkdir(parents=True, exist_ok=True)
            if not link.is_symlink():
                link.symlink_to(device)
        return root


def named_mounts() -> list[Mount]:
    if not (paths := os.environ.get("LUSTRE_MOUNTS", "").split()):
        raise SkippedError("set LUSTRE_MOUNTS to mounts of a Lustre file system that is for tests")
    return [Mount(path) for path in paths]


@contextmanager
def fixed(mounts: Iterable[Mount], setting: dict[str, int]) -> Iterator[None]:
    """Sets knobs in the order given, and sets them back in reverse."""
    with ExitStack() as stack:
        for mount in mounts:
            for name, value in setting.items():
                for path in mount.files(name):
                    stack.callback(path.write_text, path.read_text())
                    path.write_text(str(value))
        yield


@contextmanager
def running(commands: Iterable[list[str]]) -> Iterator[None]:
    """Fails if one has ended by itself."""
    children = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
    try:
        yield
        for child in children:
            if child.poll() is not None:
                raise subprocess.CalledProcessError(child.returncode, child.args)
    finally:
        for child in children:
            child.terminate()
        for child in children:
            child.wait()


@dataclass(frozen=True)
class Stream:
    """fio's threads on each mount, with a file each."""

    pattern: str
    request: str
    direct: bool
    threads: int
    file_mib: int

    def __str__(self) -> str:
        cache = "direct" if self.direct else "buffered"
        return f"{self.pattern} {self.request} {cache}, {self.threads} threads"

    def _fio(self, mounts: list[Mount], *options: str) -> list[str]:
        name = f"weir-bench-{self.file_mib}m"
        jobs = [f"--name={name}-{i} --directory={mount.path}" for i, mount in enumerate(mounts)]
        common = f"--thread --numjobs={self.threads} --size={self.file_mib}m --fallocate=none"
        return ["fio", *options, *common.split(), *" ".join(jobs).split()]

    def prepare(self, mounts: list[Mount]) -> None:
        subprocess.run(self._fio(mounts, "--create_only=1"), stdout=subprocess.DEVNULL, check=True)

    def command(self, mounts: list[Mount]) -> list[str]:
        how = f"--rw={self.pattern} --bs={self.request} --direct={self.direct:d} --norandommap"
        return self._fio(mounts, *how.split(), "--time_based", "--runtime=1d", "--zero_buffers")


@dataclass(frozen=True)
class Window:
    rates: list[float]  # bytes a second of each mount's finished RPCs
    latency_seconds: float


def measure(mounts: list[Mount], seconds: float) -> Window:
    def sums(prefix: str, suffix: str, field: int) -> list[int]:
        names = [f"{prefix}{way}{suffix}" for way in ("read", "write")]
        return [sum(m.tally("osc.stats", name)[field] for name in names) for m in mounts]

    def totals() -> tuple[float, list[int], int, int]:
        return (
            time.monotonic(),
            sums("", "_bytes", 1),
            sum(sums("ost_", "", 0)),
            sum(sums("ost_", "", 1)),
        )

    start = totals()
    time.sleep(seconds)
    end = totals()
    rates = [(after - before) / (end[0] - start[0]) for before, after in zip(start[1], end[1])]
    return Window(rates, (end[3] - start[3]) / max(end[2] - start[2], 1) / 1e6)
