"""What is compared with what, and the figures that Weir must reach."""

from __future__ import annotations

from . import cases
from . import contenders as who
from .model import Comparison, Section, Statistic, Target

_ONE_NODE = Comparison("One node", who.WEIR, who.STOCK)
_NETWORK = Comparison("Simulated network", who.WEIR_NETWORK, who.STOCK_NETWORK)
_UNLOCKED = Comparison("Simulated network, no locks", who.WEIR_NETWORK_UNLOCKED, who.STOCK_NETWORK)
_TUNED = Comparison("Against tuned ROMIO", who.WEIR, who.TUNED_ROMIO)
_MEMORY = (
    Comparison("One node", who.WEIR),
    Comparison("Simulated network", who.WEIR_NETWORK),
    Comparison("Direct I/O", who.WEIR_DIRECT),
)
_BUFFERED = (who.LIST_PLAIN, who.LIST_SIEVE, who.LIST_MAP)


def _speed_targets(comparison: Comparison, mean: float) -> tuple[Target, ...]:
    return Target(comparison, Statistic.MEAN, mean), Target(comparison, Statistic.WORST, 0.9)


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
)
