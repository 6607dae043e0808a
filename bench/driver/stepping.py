"""Running the workload on a shared file system, with a time limit and request counts for each step.

The workload pauses before and after a step's timed part, so that neither the limit nor the counts
take in the preparation or the check.
"""

from __future__ import annotations

import os
import select
import shlex
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Protocol

from .launch import (
    DEADLINE_S,
    Launcher,
    Requests,
    RunFailed,
    Sample,
    clean_environment,
    read_samples,
    require_success,
)
from .model import Case, Cluster, Contender

_WRONG_STATUS = 3
_PAUSED = b"paused\n"
# For mpiexec to pass the lines on, so that a step that is cut off did take its whole limit.
_RELAY_S = 0.5
_STOP_S = 20


class Storage(Protocol):
    """A shared file system, and the way to start ranks on its clients."""

    def start(self) -> None: ...

    def first_mount(self, cluster: Cluster) -> Path: ...

    def command(
        self, mpiexec: str, contender: Contender, subfolder: str, program: Sequence[str]
    ) -> list[str]:
        """Runs the program on all ranks, in a folder of the file system."""

    def requests(self) -> Requests | None: ...


@dataclass(frozen=True)
class Step:
    name: str
    limit_s: float
    counts_requests: bool


class _Dialogue:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin and process.stdout
        self._input, self._output = process.stdin.fileno(), process.stdout.fileno()

    def await_pause(self, limit_s: float) -> str | None:
        """What the program printed, or None if it ends instead. Raises TimeoutError."""
        end_s, printed = time.monotonic() + limit_s, b""
        while _PAUSED not in printed:
            if not select.select([self._output], [], [], max(end_s - time.monotonic(), 0))[0]:
                raise TimeoutError
            if not (more := os.read(self._output, 4096)):
                return None
            printed += more
        return printed.decode(errors="replace")

    def resume(self) -> None:
        os.write(self._input, b"\n")


def _follow(dialogue: _Dialogue, bed: Storage, steps: Sequence[Step]) -> Iterator[Sample]:
    """Stops early if the program does, or after a step that is cut off."""
    for step in steps:
        if dialogue.await_pause(DEADLINE_S) is None:
            return
        before = bed.requests() if step.counts_requests else None
        dialogue.resume()
        try:
            printed = dialogue.await_pause(step.limit_s + _RELAY_S)
        except TimeoutError:
            yield Sample(step.limit_s, 0, cut_off=True)
            return
        if printed is None:
            return
        after = bed.requests() if before else None
        served = after.since(before) if before and after else None
        yield replace(read_samples(printed)[step.name], requests=served)
        dialogue.resume()


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    try:
        process.communicate(timeout=_STOP_S)
    except subprocess.TimeoutExpired:
        process.kill()


def _run(
    command: list[str], complaints: IO[str], bed: Storage, steps: Sequence[Step]
) -> list[Sample]:
    """One start, which gets as far as the first step that is cut off or wrong."""
    # In a session of its own, since after both Ctrl-C and our signal mpiexec abandons its ranks.
    with subprocess.Popen(
        command,
        env=clean_environment(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=complaints,
        start_new_session=True,
    ) as process:
        try:
            samples = list(_follow(_Dialogue(process), bed, steps))
            if samples and samples[-1].cut_off:
                return samples
            status = process.wait(DEADLINE_S)
        except (TimeoutError, subprocess.TimeoutExpired, BrokenPipeError):
            raise RunFailed(f"no answer from {shlex.join(command)}") from None
        finally:
            _stop(process)
    if samples and status == _WRONG_STATUS:
        return [*samples[:-1], replace(samples[-1], wrong=True)]
    complaints.seek(0)
    require_success(command, status, complaints.read())
    if len(samples) < len(steps):
        raise RunFailed(f"figures are missing from the output of {shlex.join(command)}")
    return samples


def run_steps(
    launcher: Launcher, bed: Storage, case: Case, contender: Contender, steps: Sequence[Step]
) -> dict[str, Sample]:
    cluster = contender.cluster
    assert cluster
    arguments = (*case.arguments, "cold=yes", "repetitions=1", "pause=yes")
    program = launcher.rank_command(replace(case, arguments=arguments, steps=()), contender)
    mpiexec = launcher.mpiexec_of(contender)
    bed.start()
    samples: list[Sample] = []
    while rest := steps[len(samples) :]:
        with tempfile.TemporaryDirectory(dir=bed.first_mount(cluster)) as folder:
            job = bed.command(mpiexec, contender, Path(folder).name, program)
            command = ["env", *contender.environment, *job, *(step.name for step in rest)]
            with tempfile.TemporaryFile("w+", errors="replace") as complaints:
                samples += _run(command, complaints, bed, rest)
    return {step.name: sample for step, sample in zip(steps, samples)}
