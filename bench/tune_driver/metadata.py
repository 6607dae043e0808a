"""Small files on one real client."""

from __future__ import annotations

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from driver.survey import Figure

from .lustre import Mount, fixed, named_mounts, running
from .sections import Bench


@dataclass(frozen=True)
class _Job:
    """Of bench/small_files. Its steps follow each other, each with a cold cache."""

    threads: int
    files: int
    kib: int
    steps: tuple[str, ...]

    def _step(self, bench: Bench, mount: Mount, folder: str, verb: str) -> float:
        mount.drop_caches()
        sizes = map(str, (self.threads, self.files, self.kib))
        return float(
            subprocess.check_output([bench.build / "bench/small_files", verb, folder, *sizes])
        )

    def seconds(
        self, bench: Bench, mount: Mount, regime: AbstractContextManager[None]
    ) -> list[float]:
        folder = tempfile.mkdtemp(prefix="weir-bench-", dir=mount.path)
        if "create" not in self.steps:
            self._step(bench, mount, folder, "create")
        with regime:
            seconds = [self._step(bench, mount, folder, verb) for verb in self.steps]
        self._step(bench, mount, folder, "remove")
        Path(folder).rmdir()
        return seconds


JOBS = {
    "32 threads, small files": _Job(32, 120, 4, ("create", "list", "read")),
    "1 thread, a large folder": _Job(1, 2000, 0, ("list",) * 10),
    "2 threads, samples of 8 MiB files": _Job(2, 80, 8192, ("sample",)),
}


def _fixed_settings(mount: Mount) -> Iterator[dict[str, int]]:
    for in_flight, statahead, whole_mb in ((16, 256, 16), (64, 512, 64)):
        yield {
            "mdc.max_rpcs_in_flight": in_flight,
            "mdc.max_mod_rpcs_in_flight": min(in_flight - 1, mount.server_modify_limit()),
            "osc.max_rpcs_in_flight": in_flight,
            "llite.statahead_max": statahead,
            "llite.max_read_ahead_whole_mb": whole_mb,
        }


def metadata(bench: Bench) -> Iterator[Figure]:
    """on the first of LUSTRE_MOUNTS: metadata and small files"""
    mount = named_mounts()[0]
    root = mount.alone_under(bench.scratch / mount.instance)
    for name, job in JOBS.items():
        default = job.seconds(bench, mount, nullcontext())
        runs = [job.seconds(bench, mount, fixed([mount], s)) for s in _fixed_settings(mount)]
        best = min(default, *runs, key=sum)
        daemon = running([bench.tune("run", "--root", root, "--log", root / "log")])
        tuned = job.seconds(bench, mount, daemon)
        for who, seconds in (("default", default), ("best fixed", best), ("weir", tuned)):
            for verb in dict.fromkeys(job.steps):
                spent = sum(s for step, s in zip(job.steps, seconds) if step == verb)
                yield Figure(f"{name}, {verb}: {who}, seconds", spent)
        gain = sum(default) / sum(best) - 1
        if gain > 0.05:
            share = (sum(default) / sum(tuned) - 1) / gain
            yield Figure(f"{name}: share of the best fixed setting's gain", share, 0.8)
