"""A tree of plain files that stands in for a Lustre client, for tests and the benchmark."""

from __future__ import annotations

import threading
import time
from collections.abc import Sequence
from pathlib import Path

_SYS, _PROC, _DEBUG = "sys/fs/lustre", "proc/fs/lustre", "sys/kernel/debug/lustre"
_OLD_PROC = ("max_pages_per_rpc", "cur_grant_bytes", "rpc_stats", "import")
KNOBS = {"max_pages_per_rpc": 1024, "max_rpcs_in_flight": 8, "max_dirty_mb": 64}
_READERS, _LATENCY_SECONDS, _RPC_BYTES = 200, 0.002, 8192
# A real file goes on for 100 lines.
_HISTOGRAMS = "\npages per rpc  rpcs % cum % | rpcs % cum %\n2:\t9 100 100 | 0 0 0\n\n" + 100 * (
    "1:\t\t       511   4   4   |       1066  11  11\n"
)


def _place(release: str, file: str) -> str:
    if release == "2.10" or (release == "2.15" and file in _OLD_PROC):
        return _PROC
    return _DEBUG if file in ("stats", "rpc_stats", "import") else _SYS


class _Device:
    kind, settings = "", KNOBS

    def __init__(self, root: Path, name: str, release: str) -> None:
        self.root, self.release, self.name = root, release, name
        self.rpcs, self.start, self.busy = 0.0, 1000, False
        for file, value in self.settings.items():
            self[file] = value
        self.connect()
        self.advance(0)

    def advance(self, seconds: float) -> None:
        raise NotImplementedError

    def path(self, file: str) -> Path:
        return self.root / _place(self.release, file) / self.kind / self.name / file

    def __setitem__(self, file: str, value: object) -> None:
        draft = self.path(file).with_suffix(f".{threading.get_ident()}")
        draft.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(f"{value}\n")
        draft.replace(self.path(file))

    def __getitem__(self, file: str) -> int:
        return int(self.path(file).read_text().split()[0])

    def knobs(self) -> dict[str, int]:
        return {name: self[name] for name in self.settings}

    def connect(self, state: str = "FULL", generation: int = 1) -> None:
        self["import"] = (
            f"import:\n    state: {state}\n       max_brw_size: 4194304\n"
            f"       grant_block_size: 4096\n       generation: {generation}"
        )


class Osc(_Device):
    """While it is busy, many threads read small files from a server that is never the limit."""

    kind = "osc"

    def __init__(
        self, root: Path, index: int, release: str = "2.17", mount: str = "ff00", fs: str = "my-fs"
    ) -> None:
        super().__init__(root, f"{fs}-OST{index:04x}-osc-{mount}", release)
        self["cur_dirty_bytes"], self["cur_grant_bytes"], self["active"] = 0, 1 << 26, 1

    def advance(self, seconds: float) -> None:
        in_flight = min(self["max_rpcs_in_flight"] + 1, _READERS) * self.busy
        self.rpcs += in_flight * seconds / _LATENCY_SECONDS
        rpcs, us = int(self.rpcs), int(_LATENCY_SECONDS * 1e6)
        self["stats"] = (
            f"snapshot_time 2000.0 secs.nsecs\nstart_time {self.start}.0 secs.nsecs\n"
            f"read_bytes {rpcs} samples [bytes] {_RPC_BYTES} {_RPC_BYTES} {rpcs * _RPC_BYTES}\n"
            f"ost_read {rpcs} samples [usecs] {us} {us} {rpcs * us} 18446744073709551615"
        )
        pending = 2 * (_READERS - in_flight) * self.busy
        self["rpc_stats"] = (
            f"snapshot_time: 2000.0\nread RPCs in flight: {in_flight}\nwrite RPCs in flight: 0\n"
            f"pending write pages: 0\npending read pages: {pending}\n" + _HISTOGRAMS
        )


class Mdc(_Device):
    """While it is busy, many threads create files. It is pinged in any case."""

    kind, settings = "mdc", {"max_rpcs_in_flight": 8, "max_mod_rpcs_in_flight": 7}

    def __init__(self, root: Path, server_limit: int) -> None:
        self.server_limit, self.pings = server_limit, 0
        super().__init__(root, "my-fs-MDT0000-mdc-ff00", "2.17")

    def advance(self, seconds: float) -> None:
        in_flight = min(self["max_mod_rpcs_in_flight"], _READERS) * self.busy
        self.rpcs += in_flight * seconds / _LATENCY_SECONDS
        self.pings += 1
        rpcs, us = int(self.rpcs), int(_LATENCY_SECONDS * 1e6)
        self["rpc_stats"] = (
            f"snapshot_time: 2000.0\nmodify_RPCs_in_flight:  {in_flight}\n\n\t\t\tmodify\n"
            f"rpcs in flight        rpcs   % cum %\n0:\t\t 0 0 0\n1:\t\t {rpcs} 100 100\n"
        )
        self["stats"] = "snapshot_time 2000.0 secs.nsecs\n" + "".join(
            f"{name} {count} samples [usecs] {us} {us} {count * us}\n"
            for name, count in (("req_waittime", rpcs + self.pings), ("obd_ping", self.pings))
        )
        self["import"] = f"state: FULL\n max_mod_rpcs: {self.server_limit}\n inflight: {in_flight}"


class Load(threading.Thread):
    """Keeps the counters of the busy OSCs in `oscs` moving, within a `with`."""

    def __init__(self, oscs: Sequence[_Device], step_seconds: float) -> None:
        super().__init__()
        self.oscs, self.step_seconds, self.done = list(oscs), step_seconds, threading.Event()

    def run(self) -> None:
        last = time.monotonic()
        while not self.done.wait(self.step_seconds):
            now = time.monotonic()
            for osc in [osc for osc in self.oscs if osc.busy]:
                osc.advance(now - last)
            last = now

    def __enter__(self) -> None:
        self.start()

    def __exit__(self, *_: object) -> None:
        self.done.set()
        self.join()
