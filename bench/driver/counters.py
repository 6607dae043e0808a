"""The requests that this host's Lustre or NFS clients have made, from the kernel's counters."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from .launch import Requests

# Releases differ in where they keep a file.
_LUSTRE_ROOTS = (Path("/proc/fs/lustre"), Path("/sys/kernel/debug/lustre"))
_NOT_REQUESTS = ("req_", "obd_ping", "read_bytes", "write_bytes")
_NFS_LOCKS = ("LOCK", "LOCKT", "LOCKU")


def _lustre_counts(pattern: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    readable = (root for root in _LUSTRE_ROOTS if os.access(root, os.R_OK))
    for path in (path for root in readable for path in root.glob(pattern)):
        for name, *rest in map(str.split, path.read_text().splitlines()):
            if rest[1:2] == ["samples"] and not name.startswith(_NOT_REQUESTS):
                counts[name] += int(rest[0])
    return counts


def lustre_requests() -> Requests | None:
    """None unless the counters can be read, which from 2.12 on takes root."""
    # A metadata server's own link to an OST is named *-osc-MDT0000.
    objects = _lustre_counts("osc/*-osc-[!M]*/stats")
    metadata = _lustre_counts("mdc/*/stats")
    if not metadata:
        return None
    return Requests(
        data=objects["ost_read"] + objects["ost_write"],
        metadata=sum(metadata.values()),
        locks=objects["ldlm_extent_enqueue"],
        callbacks=_lustre_counts("ldlm/services/ldlm_cbd/stats")["ldlm_bl_callback"],
    )


def nfs_requests(folders: Sequence[Path]) -> Requests:
    """The locks of NFS 3 go to another service, and are not counted."""
    points = {next(p for p in (folder, *folder.parents) if p.is_mount()) for folder in folders}
    counts: Counter[str] = Counter()
    for device in Path("/proc/self/mountstats").read_text().split("\ndevice "):
        head, _, operations = device.partition("per-op statistics\n")
        if any(f" mounted on {point} with " in head.replace("\\040", " ") for point in points):
            for name, count, *_ in filter(None, map(str.split, operations.splitlines())):
                counts[name.rstrip(":")] += int(count)
    data = counts["READ"] + counts["READ_PLUS"] + counts["WRITE"] + counts["COMMIT"]
    locks = sum(counts[name] for name in _NFS_LOCKS)
    return Requests(data, sum(counts.values()) - data - locks, locks if "LOCK" in counts else None)
