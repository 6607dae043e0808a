"""Running weir logs, and what that costs."""

from __future__ import annotations

import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from driver.survey import SkippedError


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def cost_of(*command: str | Path) -> Cost:
    start = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        raise subprocess.CalledProcessError(child.returncode, command[:3])
    return Cost(time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


@dataclass(frozen=True)
class Bench:
    build: Path
    scratch: Path  # empty at the start of a section
    data: Path
    rounds: int

    def logs(self, *arguments: object) -> Cost:
        return cost_of(self.build / "bin/weir", "logs", *map(str, arguments))

    def query(self, folder: Path, sql: str) -> list[dict[str, Any]]:
        command = [str(self.build / "bin/weir"), "logs", "query", "--json", str(folder), sql]
        rows: list[dict[str, Any]] = json.loads(subprocess.check_output(command))
        return rows

    def public(self, name: str) -> Path:
        if not (self.data / name).exists():
            raise SkippedError(f"the public logs are not in {self.data}; set DARSHAN_DATA")
        return (self.data / name).resolve()
