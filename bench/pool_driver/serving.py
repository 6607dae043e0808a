"""NBD servers on Unix sockets in a scratch folder, and fio as their client."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from driver.launch import RunFailed, output_of
from driver.survey import SkippedError

_DEADLINE_S = 60


@dataclass(frozen=True)
class Result:
    """Of one fio job, as its client saw it."""

    mib_per_s: float
    iops: float
    p99_us: float


def _result(job: dict[str, Any]) -> Result:
    sides = [job[side] for side in ("read", "write") if job[side]["total_ios"]]
    return Result(
        sum(side["bw_bytes"] for side in sides) / 2**20,
        sum(side["iops"] for side in sides),
        max(side["clat_ns"]["percentile"]["99.000000"] for side in sides) / 1e3,
    )


@dataclass(frozen=True)
class Bench:
    """Commands run in `scratch`, since the path of a socket must be short."""

    build: Path
    scratch: Path

    def built(self, relative: str) -> str:
        return str(self.build.resolve() / relative)

    def run(self, program: str, arguments: str) -> str:
        return output_of([program, *arguments.split()], str(self.scratch))

    def pool(self, arguments: str) -> str:
        return self.run(self.built("bin/weir"), f"pool {arguments}")

    def create(self, channels: int, size: str, options: str = "") -> None:
        files = " ".join(f"--channel {index}.img:{size}" for index in range(channels))
        self.pool(f"create pool {files} {options}")

    @contextmanager
    def serving(self, socket: str, program: str, arguments: str) -> Iterator[None]:
        for tool in "nbdkit", "fio":
            if not shutil.which(tool):
                raise SkippedError(f"install {tool}")
        deadline_s = time.monotonic() + _DEADLINE_S
        with subprocess.Popen([program, *arguments.split()], cwd=self.scratch) as server:
            try:
                while not (self.scratch / socket).exists():
                    if server.poll() is not None or time.monotonic() > deadline_s:
                        raise RunFailed(f"no socket came of {program} {arguments}")
                    time.sleep(0.02)
                yield
            finally:
                server.terminate()
        (self.scratch / socket).unlink(missing_ok=True)

    def serving_pool(self, options: str) -> AbstractContextManager[None]:
        """On the socket "own", with nbdkit's usual threads even where Weir would shun them."""
        arguments = f"pool serve pool --unix own --threads 16 {options}"
        return self.serving("own", self.built("bin/weir"), arguments)

    def fio(self, *jobs: tuple[str, str, str]) -> list[Result]:
        """Runs them side by side. Each is a socket, an export and options."""
        words = " ".join(
            f"--name={export} --ioengine=nbd --uri=nbd+unix:///{export}?socket={socket} {options}"
            for socket, export, options in jobs
        )
        self.run("fio", f"--output-format=json --output=fio.json {words}")
        report = (self.scratch / "fio.json").read_text()
        # The NBD engine says hello in the same file.
        return [_result(job) for job in json.loads(report[report.index("{") :])["jobs"]]

    def settle(self) -> None:
        """Keeps one contender's dirty pages out of the other's turn."""
        for path in self.scratch.glob("*.img"):
            with path.open("rb") as image:
                os.fdatasync(image.fileno())
