"""What a reader needs to know about the machine to weigh the figures."""

from __future__ import annotations

import os
import platform
import subprocess
from pathlib import Path


def _processor() -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()


def _file_system(folder: Path) -> str:
    command = ["df", "--output=fstype", "--", str(folder)]
    words = subprocess.run(command, capture_output=True, text=True, check=False).stdout.split()
    return words[-1] if words else "unknown"


def describe(folder: Path) -> dict[str, str]:
    return {
        "Processor": _processor(),
        "Cores": str(len(os.sched_getaffinity(0))),
        "Load at start": f"{os.getloadavg()[0]:.1f}",
        "Linux": platform.release(),
        "File system": _file_system(folder),
    }
