"""What is compared with what, and the figures that Weir must reach."""

from __future__ import annotations

from . import cases
from . import contenders as who
from .model import Case, Cluster, Comparison, Section, Statistic, Target

_ONE_NODE = Comparison("One node", who.WEIR, who.STOCK)
_NETWORK = Comparison("Simulated network", who.WEIR_NETWORK, who.STOCK_NETWORK)
_UNLOCKED = Comparison("Simulated network, no locks", who.WEIR_NETWORK_UNLOCKED, who.STOCK_NETWORK)
_TUNED = Comparison("Against tuned ROMIO", who.WEIR, who.TUNED_ROMIO)
_MEMORY = (
    Comparison("One node", who.WEIR),
    Comparison("Simulated network", who.WEIR_NETWORK),
    Comparison("Direct I/O", who.WEIR_DIRECT),
    Comparison("Buffering forced", who.WEIR_BUFFERED),
)
_SAME_MPI = (
    Comparison("MPICH", who.WEIR, (who.ROMIO,)),
    Comparison("Open MPI", who.WEIR_OPEN_MPI, (who.OMPIO,)),
)
_BUFFERED = (who.LIST_PLAIN, who.LIST_SIEVE, who.LIST_MAP)


def _speed_targets(comparison: Comparison, mean: float) -> tuple[Target, ...]:
    return Target(comparison, Statistic.MEAN, mean), Target(comparison, Statistic.WORST, 0.9)


def _on_cephfs(mount: str, clients: int) -> Comparison:
    cluster = Cluster(mount, clients, ranks_per_client=2)
    return Comparison(cluster.title, who.weir_on(cluster), who.stock_on(cluster))


def _e3sm_targets(comparison: Comparison, f_g_i: tuple[Case, ...]) -> tuple[Target, ...]:
    bounds = zip(f_g_i, (2.5, 1.1, 2))
    return tuple(Target(comparison, Statistic.WORST, bound, case) for case, bound in bounds)


def _under_pnetcdf(where: str, cluster: Cluster | None) -> tuple[Comparison, Comparison]:
    weir, gio, *stock = who.through_pnetcdf(cluster)
    return (
        Comparison(f"{where}, against GIO", weir, (gio,)),
        Comparison(f"{where}, against ROMIO and OMPIO", weir, tuple(stock)),
    )


_PNETCDF_LOCAL = _under_pnetcdf("One node", None)
_PNETCDF_CEPHFS = _under_pnetcdf("CephFS on one host", Cluster("uncached", 2, ranks_per_client=2))
_UNCACHED = _on_cephfs("uncached", clients=2)
_CACHED = _on_cephfs("cached", clients=2)
_WIDE = _on_cephfs("uncached", clients=4)
_NETWORK_TARGETS = _speed_targets(_NETWORK, 2.5)

SECTIONS = (
    Section(
        "node",
        "One node",
        "Weir under MPICH against the faster of ROMIO and OMPIO, with no hints and no sync.",
        cases.HEADLINE,
        (_ONE_NODE,),
        _speed_targets(_ONE_NODE, 4.0),
    ),
    Section(
        "network",
        "The network path (simulated)",
        "Each rank counts as a node and the file system as shared, so Weir may not map the file. "
        "Messages and files stay on one host. The peers take their locks in both comparisons.",
        cases.HEADLINE,
        (_NETWORK, _UNLOCKED),
        _NETWORK_TARGETS,
    ),
    Section(
        "tuned",
        "Tuned ROMIO",
        "Weir with no hints against the fastest, for each cell, of: "
        + "; ".join(peer.name for peer in who.TUNED_ROMIO)
        + ".",
        cases.HEADLINE,
        (_TUNED,),
        (Target(_TUNED, Statistic.WORST, 5, cases.STRIDED_8),),
    ),
    Section(
        "shapes",
        "Other shapes and sizes",
        "Against the faster of ROMIO and OMPIO.",
        cases.OTHER_SHAPES,
        (_ONE_NODE, _NETWORK),
        _speed_targets(_ONE_NODE, 3.0) + _NETWORK_TARGETS,
    ),
    Section(
        "aligned",
        "With page-aligned buffers",
        "Elsewhere buffers come from `malloc`, which slows the kernel's copy on some processors. "
        "Against the faster of ROMIO and OMPIO.",
        cases.ALIGNED,
        (_ONE_NODE, _NETWORK),
    ),
    Section(
        "openmpi",
        "Weir under Open MPI",
        "On one node.",
        cases.HEADLINE,
        (
            Comparison("Against the faster peer", who.WEIR_OPEN_MPI, who.STOCK),
            Comparison("Against OMPIO", who.WEIR_OPEN_MPI, (who.OMPIO,)),
        ),
    ),
    Section(
        "sync",
        "With sync",
        "Writes with `MPI_File_sync` before the close, against the faster of ROMIO and OMPIO.",
        cases.SYNCED,
        (_ONE_NODE, _NETWORK),
    ),
    Section(
        "cold",
        "With a cold cache",
        "Reads of a file that is not in the page cache, against the faster of ROMIO and OMPIO.",
        cases.COLD,
        (_ONE_NODE, _NETWORK),
    ),
    Section(
        "list",
        "Direct against buffered list I/O",
        "One process moves randomly placed pieces through `<weir/access.h>`; writes include a "
        "sync. The buffered methods are plain calls, sieving and mapping.",
        cases.LISTS,
        (
            Comparison("Direct against plain calls", who.LIST_DIRECT, (who.LIST_PLAIN,)),
            Comparison("Direct against the best buffered", who.LIST_DIRECT, _BUFFERED),
            Comparison("Automatic against the best", who.LIST_AUTO, (*_BUFFERED, who.LIST_DIRECT)),
        ),
    ),
    Section(
        "hdf5",
        "The HDF5 program",
        "Checkpoint and restart in `examples/checkpoint.c`, against the faster of ROMIO and OMPIO.",
        cases.CHECKPOINTS,
        (_ONE_NODE, _NETWORK, Comparison("Under Open MPI", who.WEIR_OPEN_MPI, who.STOCK)),
    ),
    Section(
        "barriers",
        "Where nothing can be held",
        "A barrier follows each write. Each MPI with Weir against the same MPI without.",
        (cases.WITH_BARRIERS,),
        _SAME_MPI,
        tuple(Target(comparison, Statistic.WORST, 0.95) for comparison in _SAME_MPI),
    ),
    Section(
        "messages",
        "Messages",
        "8 bytes between two ranks, on each MPI with Weir against the same MPI without.",
        cases.MESSAGES,
        _SAME_MPI,
        tuple(Target(comparison, Statistic.WORST, 0.98) for comparison in _SAME_MPI),
    ),
    Section(
        "nonblocking",
        "The start of a nonblocking write",
        "The time until `MPI_File_iwrite_at` returns, against the same MPI without Weir.",
        (cases.NONBLOCKING,),
        _SAME_MPI,
    ),
    Section(
        "limit",
        "Against contiguous I/O",
        "The peer moves as many bytes with `pwrite` or `pread`, 1 MiB a call, from an aligned "
        "buffer. At 1, the pattern costs nothing.",
        cases.HEADLINE,
        (
            Comparison("One node", who.WEIR, (who.POSIX,)),
            Comparison("Simulated network", who.WEIR_NETWORK, (who.POSIX,)),
        ),
    ),
    Section(
        "memory",
        "Memory",
        "Peak MiB of anonymous and shared memory that a rank adds to the program's own, "
        "from before its first open to the end of the step.",
        cases.LARGE,
        _MEMORY,
        tuple(Target(comparison, Statistic.WORST, 64) for comparison in _MEMORY),
    ),
    Section(
        "cephfs",
        "CephFS on one host",
        "Each client is a ceph-fuse mount without the kernel's page cache. Writes include a sync, "
        "and reads are cold. Weir, ROMIO and OMPIO all run under Open MPI.",
        cases.CEPHFS,
        (_UNCACHED,),
        _speed_targets(_UNCACHED, 2.2),
    ),
    Section(
        "cephfs-calls",
        "Loops of small calls on CephFS",
        "The rows of the section above in which each record is a call.",
        cases.SMALL_CALLS,
        (_UNCACHED,),
        (Target(_UNCACHED, Statistic.MEAN, 12),),
    ),
    Section(
        "cephfs-loops",
        "Other loops on CephFS",
        "h5py in its default mode; the writes of ior-hard, 400 for each rank; and a loop with a "
        "barrier after each write, in which nothing can be held.",
        (cases.H5PY_ROWS, cases.IOR_HARD, cases.WITH_BARRIERS),
        (_UNCACHED,),
        (
            Target(_UNCACHED, Statistic.WORST, 8, cases.H5PY_ROWS),
            Target(_UNCACHED, Statistic.WORST, 1.5, cases.IOR_HARD),
            Target(_UNCACHED, Statistic.WORST, 0.95, cases.WITH_BARRIERS),
        ),
    ),
    Section(
        "cephfs-cached",
        "CephFS on one host, with the kernel's page cache",
        "Here a lock does not make a read fresh, so data sieving can lose other ranks' writes.",
        cases.CEPHFS_CACHED,
        (_CACHED,),
        _speed_targets(_CACHED, 1.2),
    ),
    Section(
        "cephfs-wide",
        "CephFS on one host, with more clients and other sizes",
        "Writes include a sync, and reads are cold.",
        cases.CEPHFS_WIDE,
        (_WIDE,),
        _speed_targets(_WIDE, 1.2),
    ),
    Section(
        "e3sm",
        "A replay of E3SM's kind of pattern",
        "Synthetic history files, each written by one collective call with E3SM-IO's hint "
        "`romio_cb_write=enable` and no sync. F has pieces of about 76 bytes and G of 24 KiB; "
        "those of I have 145 bytes and leave holes, which are not checked.",
        cases.E3SM,
        (_ONE_NODE, _UNCACHED),
        _e3sm_targets(_UNCACHED, cases.E3SM),
    ),
    Section(
        "e3sm-small",
        "The E3SM replay in smaller files, with the page cache or more clients",
        "The same pieces, in fewer variables.",
        cases.E3SM_SMALL,
        (_CACHED, _WIDE),
        _e3sm_targets(_CACHED, cases.E3SM_SMALL) + _e3sm_targets(_WIDE, cases.E3SM_SMALL),
    ),
    Section(
        "pnetcdf",
        "The E3SM replay through PnetCDF 1.15",
        "Its default driver, GIO, is not MPI-IO. Times run from `ncmpi_create` to `ncmpi_close`.",
        cases.E3SM_REPEATED,
        _PNETCDF_LOCAL,
        (Target(_PNETCDF_LOCAL[0], Statistic.WORST, 1),),
    ),
    Section(
        "pnetcdf-cephfs",
        "The E3SM replay through PnetCDF 1.15, on CephFS",
        "The peers see one node, where Weir sees one for each client.",
        cases.E3SM,
        _PNETCDF_CEPHFS,
        (Target(_PNETCDF_CEPHFS[0], Statistic.WORST, 1),),
    ),
)
