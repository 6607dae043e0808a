"""Writes Darshan logs and parser text. It shares nothing with Weir's readers or its demo."""

import bz2
import struct
import sys
import zlib
from pathlib import Path

MIB = 1 << 20
GIB = 1 << 30
DAY = 86400
START = 1704067200  # 1 January 2024
MAGIC = 6567223
BIN_LIMITS = (100, 1024, 10240, 102400, MIB, 4 * MIB, 10 * MIB, 100 * MIB, GIB, 1 << 62)

_NEWEST = [
    "POSIX",
    "MPI-IO",
    "H5F",
    "H5D",
    "PNETCDF_FILE",
    "PNETCDF_VAR",
    "BG/Q",
    "LUSTRE",
    "STDIO",
    "DXT_POSIX",
    "DXT_MPIIO",
    "MDHIM",
    "APXC",
    "APMPI",
    "HEATMAP",
    "DFS",
    "DAOS",
]
_ABSENT = {"3.0": ("H5D", "PNETCDF_VAR"), "3.1": ("H5D", "PNETCDF_VAR"), "3.2": ("PNETCDF_VAR",)}

# Offsets in a POSIX record of version 4.
POSIX = {
    "opens": 16, "reads": 40, "writes": 48, "stats": 64, "bytes_read": 128, "bytes_written": 136,
    "top_read": 144, "top_written": 152, "seq_reads": 176, "seq_writes": 184, "unaligned": 216,
    "read_bins": 248, "write_bins": 328, "slowest_rank": 552, "slowest_bytes": 560,
    "seeks": 56, "syncs": 80, "longest_write_bytes": 240, "longest_write": 664,
    "read_time": 632, "write_time": 640, "meta_time": 648, "slowest_time": 680,
}  # fmt: skip

# And in an MPI-IO record of version 3.
MPIIO = {
    "independent_reads": 32, "independent_writes": 40, "collective_reads": 48,
    "collective_writes": 56, "syncs": 96, "views": 112, "bytes_read": 128, "bytes_written": 136,
    "read_end": 464, "write_end": 472, "read_time": 488, "write_time": 496,
    "meta_time": 504, "slowest_time": 536,
}  # fmt: skip


def bin_of(size):
    return next(i for i, limit in enumerate(BIN_LIMITS) if size <= limit)


class Log:
    def __init__(self, exe="/bin/app -i a/b", *, version="3.41", order="<", compression=0, **job):
        self.exe, self.version, self.order, self.compression = exe, version, order, compression
        self.job = {"uid": 1000, "start": START, "nprocs": 4, "jobid": 7, **job}
        self.job.setdefault("end", self.job["start"] + 1000)
        self.names, self.modules, self.partial = {}, {}, set()
        self.streams = 1

    def pack(self, *values):
        kinds = ("d" if isinstance(value, float) else "q" for value in values)
        return struct.pack(self.order + "".join(kinds), *values)

    def add(self, module, version, name, rank, size, fields=(), tail=b""):
        """`fields` maps offsets to integers or floats."""
        record = bytearray(size)
        record[:16] = self.pack(self.names.setdefault(name, len(self.names) + 101), rank)
        for offset, value in dict(fields).items():
            record[offset : offset + 8] = self.pack(value)
        self.modules.setdefault(module, (version, bytearray()))[1].extend(record + tail)
        return self

    def posix(self, name="/scratch/f", rank=0, *, read=None, write=None, **fields):
        """`read` and `write` are (bytes, bytes of a call, seconds). The calls are sequential."""
        values = {POSIX["opens"]: 1}
        for way, done, moved in (("read", "read", read), ("write", "written", write)):
            if moved:
                size, call, seconds = moved
                calls = -(-size // call)
                own = {f"{way}s": calls, f"seq_{way}s": calls, f"{way}_time": float(seconds)}
                own.update({f"bytes_{done}": size, f"top_{done}": size - 1})
                values.update({POSIX[key]: value for key, value in own.items()})
                values[POSIX[f"{way}_bins"] + 8 * bin_of(call)] = calls
        values.update({POSIX[key]: value for key, value in fields.items()})
        return self.add("POSIX", 4, name, rank, 704, values)

    def mpiio(self, name="/scratch/f", rank=-1, *, read=None, write=None, alone=False, **fields):
        """`read` and `write` are (bytes, calls, seconds of each rank). The reads come last."""
        ranks = self.job["nprocs"] if rank < 0 else 1
        own = {"slowest_time": 0.0}
        for way, done, moved, end in (
            ("read", "read", read, 9.0),
            ("write", "written", write, 5.0),
        ):
            if moved:
                own[f"bytes_{done}"] = moved[0]
                own[f"{'independent' if alone else 'collective'}_{way}s"] = moved[1]
                own.update({f"{way}_time": float(moved[2] * ranks), f"{way}_end": end})
                own["slowest_time"] += moved[2]
        values = {MPIIO[key]: value for key, value in {**own, **fields}.items()}
        return self.add("MPI-IO", 3, name, rank, 560, values)

    def stdio(self, size, seconds, name="/scratch/text"):
        return self.add("STDIO", 2, name, 0, 248, {16: 1, 40: 10, 64: size, 136: float(seconds)})

    def layout(self, name, targets):
        fields = {40: MIB, 48: len(targets)}
        return self.add("LUSTRE", 1, name, 0, 56, fields, self.pack(*targets))

    def dataset(self, file, name, size, calls, seconds):
        """Rank 0 wrote it through HDF5."""
        self.add("H5F", 3, file, 0, 80, {16: 1})
        fields = {16: self.names[file], 24: 1, 40: calls, 64: size, 848: float(seconds)}
        return self.add("H5D", 2, f"{file}:{name}", 0, 912, fields)

    def trace(self, name, rank, writes):
        """Each write is (offset, bytes, start, end)."""
        tail = b"".join(struct.pack(f"{self.order}qqdd", *write) for write in writes)
        return self.add("DXT_POSIX", 1, name, rank, 104, {88: len(writes)}, tail)

    def heat_map(self, rank, bin_seconds, written):
        fields = {16: float(bin_seconds), 24: len(written)}
        tail = self.pack(*written, *[0] * len(written))
        return self.add("HEATMAP", 1, "heatmap:POSIX", rank, 48, fields, tail)

    def _stored(self, content):
        if self.compression == 2:
            return bytes(content)
        step = len(content) // self.streams + 1
        pieces = (content[at : at + step] for at in range(0, len(content), step))
        return b"".join(map(bz2.compress if self.compression else zlib.compress, pieces))

    def _head(self):
        job, fine = self.job, [0] * (self.version == "3.41")
        numbers = job["uid"], job["start"], *fine, job["end"], *fine, job["nprocs"], job["jobid"]
        texts = b"lib_ver=test\n".ljust(1024, b"\0") + self.exe.encode(errors="surrogateescape")
        names = b""
        for name, key in self.names.items():
            counted = struct.pack(self.order + "I", len(name)) + name.encode()
            names += self.pack(key) + (counted if self.version == "3.00" else name.encode() + b"\0")
        return self.pack(*numbers) + texts + b"\nlustre\t/scratch\nnfs\t/home\0", names

    def bytes(self):
        """Also notes each module's (offset, size) in `extents`."""
        slots, flags, flags_at = (64, "Q", 24) if self.version == "3.41" else (16, "I", 20)
        listed = [None, *(m for m in _NEWEST if m not in _ABSENT.get(self.version[:3], ()))]
        at = flags_at + struct.calcsize(flags)
        out = bytearray(at + 16 + 20 * slots)
        out[:17] = (
            self.version.encode().ljust(8, b"\0") + self.pack(MAGIC) + bytes([self.compression])
        )
        bits = sum(1 << listed.index(module) for module in self.partial)
        struct.pack_into(self.order + flags, out, flags_at, bits)
        job, names = map(self._stored, self._head())
        out[at : at + 16] = self.pack(len(out) + len(job), len(names))
        out += job + names
        self.extents = {}
        for module, (version, content) in self.modules.items():
            slot, stored = listed.index(module), self._stored(content)
            self.extents[module] = len(out), len(stored)
            out[at + 16 + 16 * slot : at + 32 + 16 * slot] = self.pack(*self.extents[module])
            struct.pack_into(self.order + "I", out, at + 16 + 16 * slots + 4 * slot, version)
            out += stored
        return bytes(out)

    def save(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.bytes())
        return path


def simple(jobid=7, seconds=2, size=100 * MIB, exe="/bin/app", **job):
    """A run that reads and writes one file."""
    moved = (size, MIB, seconds)
    return Log(exe, jobid=jobid, **job).posix(read=moved, write=moved)


def with_every_module(**options):
    log = Log(**options).posix(write=(MIB, 4096, 1)).stdio(1000, 0.5)
    sizes = {"MPI-IO": (3, 560), "H5F": (3, 80), "H5D": (2, 912), "PNETCDF_FILE": (3, 152)}
    sizes.update({"PNETCDF_VAR": (1, 1120), "BG/Q": (2, 112), "DFS": (1, 584), "DAOS": (1, 696)})
    for module, (version, size) in sizes.items():
        log.add(module, version, "/scratch/f", 0, size, {32: 5})
    component = log.pack(MIB, 2, 0, 16, 0, -1, 0) + b"flash".ljust(16, b"\0")
    log.add("LUSTRE", 2, "/scratch/f", 0, 32, {16: 1, 24: 2}, component + log.pack(8, 9))
    log.add("HEATMAP", 1, "heatmap:POSIX", 0, 48, {16: 0.5, 24: 2}, log.pack(11, 12, 21, 22))
    log.add("DXT_POSIX", 1, "/scratch/f", 0, 104, {88: 1}, log.pack(4096, 512, 0.25, 0.75))
    return log.add("DXT_MPIIO", 3, "/scratch/f", 1, 104, {96: 1}, log.pack(64, 32, 1.0, 2.0, 99))


def legacy(version="2.06", order="<"):
    """Before its gzip. It wrote 5000 bytes in 2 s."""
    pack = Log(order=order).pack
    metadata = {"2.00": 0, "2.03": 64, "2.06": 1024}[version]
    head = version.encode().ljust(8, b"\0") + pack(MAGIC, 1000, START, START + 99, 4, 7)
    head += bytes(metadata) + b"/bin/old arg\n42\tgpfs\t/gpfs"
    numbers, reals = [0] * 144, [0.0] * 18
    numbers[12], numbers[48], numbers[73], numbers[138], reals[7] = 5, 5000, 5, 42, 2.0
    record = pack(77, 1) + b"dir/file".ljust(16, b"\0") + pack(*numbers, *reals)
    return head.ljust(4096 if metadata == 1024 else 1024, b"\0") + record


def text(timestamp="F_OPEN_START_TIMESTAMP"):
    """Of the same run as `simple()`, with only the lines that matter."""
    totals = {"OPENS": 1, "READS": 100, "WRITES": 100, "BYTES_READ": 100 * MIB}
    totals.update({"BYTES_WRITTEN": 100 * MIB, "SIZE_READ_100K_1M": 100, "SIZE_WRITE_100K_1M": 100})
    totals.update({timestamp: "0.500000", "F_READ_TIME": "2.000000", "F_WRITE_TIME": "2.000000"})
    totals["F_SLOWEST_RANK_TIME"] = "0.000000"
    return (
        "# darshan log version: 3.41\n# exe: /bin/app\n# uid: 1000\n# jobid: 7\n"
        f"# start_time: {START}\n# end_time: {START + 1000}\n# nprocs: 4\n# run time: 1000\n"
        "# POSIX module: 99 bytes (compressed), ver=4\n\n# POSIX module data\n"
        + "".join(f"total_POSIX_{key}: {value}\n" for key, value in totals.items())
    )


if __name__ == "__main__":  # the fuzzer's seeds
    folder = Path(sys.argv[1])
    with_every_module(compression=2).save(folder / "plain")
    with_every_module(compression=0).save(folder / "zlib")
    simple(version="3.00", order=">", compression=2).save(folder / "first")
    Log(compression=2).posix(write=(MIB, 64, 1)).mpiio(write=(MIB, 4, 1)).save(folder / "mpiio")
    (folder / "legacy").write_bytes(legacy("2.03"))
    (folder / "text").write_text(text())
