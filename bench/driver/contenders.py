"""The implementations and settings that are measured."""

from __future__ import annotations

from dataclasses import replace

from .model import Cluster, Contender


def _with_environment(contender: Contender, name: str, *variables: str) -> Contender:
    return replace(contender, name=name, environment=contender.environment + variables)


def _romio_with(name: str, *hints: str) -> Contender:
    return replace(ROMIO, name=f"ROMIO, {name}", arguments=("hints=" + ",".join(hints),))


ROMIO = Contender("ROMIO", "mpich")
OMPIO = Contender("OMPIO", "openmpi", environment=("OMPI_MCA_io=ompio",))
WEIR = Contender("Weir", "mpich", preloads_weir=True)
WEIR_OPEN_MPI = Contender("Weir, Open MPI", "openmpi", preloads_weir=True)
POSIX = replace(ROMIO, name="contiguous system calls", arguments=("posix=yes", "aligned=yes"))

_NODE_PER_RANK = "MPIR_CVAR_NOLOCAL=1"
ROMIO_NETWORK = _with_environment(ROMIO, "ROMIO, network", _NODE_PER_RANK)
WEIR_NETWORK = _with_environment(
    WEIR, "Weir, network", _NODE_PER_RANK, "WEIR_FS=network", "WEIR_RANKS_PER_NODE=1"
)
WEIR_NETWORK_UNLOCKED = _with_environment(WEIR_NETWORK, "Weir, no locks", "WEIR_LOCKS=none")
WEIR_BUFFERED = _with_environment(WEIR_NETWORK, "Weir, buffering forced", "WEIR_BUFFER=on")
WEIR_DIRECT = _with_environment(WEIR, "Weir, direct", "WEIR_METHOD=direct")

STOCK = (ROMIO, OMPIO)
# Open MPI cannot be made to see several nodes on one host, so OMPIO keeps its one-node speed.
STOCK_NETWORK = (ROMIO_NETWORK, OMPIO)

_NO_AGGREGATION = ("romio_cb_read=disable", "romio_cb_write=disable")
TUNED_ROMIO = (
    ROMIO,
    _romio_with(
        "sieves that fit the cache",
        *_NO_AGGREGATION,
        "ind_rd_buffer_size=262144",
        "ind_wr_buffer_size=262144",
    ),
    _romio_with("no sieving", *_NO_AGGREGATION, "romio_ds_read=disable", "romio_ds_write=disable"),
    _romio_with(
        "every rank aggregates",
        "romio_cb_read=enable",
        "romio_cb_write=enable",
        "cb_config_list=*:*",
        "cb_buffer_size=1048576",
    ),
)

LIST_AUTO, LIST_DIRECT, LIST_PLAIN, LIST_SIEVE, LIST_MAP = (
    Contender(f"{method} list I/O", arguments=(f"method={method}",))
    for method in ("auto", "direct", "plain", "sieve", "map")
)


def weir_on(cluster: Cluster) -> Contender:
    nodes = f"WEIR_RANKS_PER_NODE={cluster.ranks_per_client}"
    return replace(_with_environment(OMPIO, "Weir", nodes), preloads_weir=True, cluster=cluster)


def stock_on(cluster: Cluster) -> tuple[Contender, ...]:
    """All under Open MPI, since MPICH's ranks spin. Its ROMIO is named after the version."""
    romio = Contender("ROMIO", "openmpi", environment=("OMPI_MCA_io=^ompio",), cluster=cluster)
    return romio, replace(OMPIO, cluster=cluster)


def through_pnetcdf(cluster: Cluster | None) -> tuple[Contender, Contender, Contender, Contender]:
    """Weir, GIO, ROMIO and OMPIO under PnetCDF 1.15 and Open MPI 5. GIO is the default there."""
    gio = Contender("GIO", "openmpi5", arguments=("pnetcdf=yes",), cluster=cluster)
    nodes = (f"WEIR_RANKS_PER_NODE={cluster.ranks_per_client}",) if cluster else ()
    mpi_io = "PNETCDF_HINTS=nc_driver=mpiio"
    return (
        replace(_with_environment(gio, "Weir, PnetCDF", *nodes), preloads_weir=True),
        gio,
        _with_environment(gio, "ROMIO, PnetCDF", mpi_io, "OMPI_MCA_io=^ompio"),
        _with_environment(gio, "OMPIO, PnetCDF", mpi_io, "OMPI_MCA_io=ompio"),
    )
