"""The access patterns and sizes that are measured."""

from __future__ import annotations

from dataclasses import replace

from .model import Case, Program

_INDEPENDENT = ("independent-write", "independent-read")
_COLLECTIVE = ("collective-write", "collective-read")


def _workload(shape: str, block: str, size: str, stride: str | None = None) -> Case:
    arguments = (f"shape={shape}", f"block={block}", f"size={size}")
    return Case(
        f"{shape} {block} in {stride}, {size}" if stride else f"{shape} {block}, {size}",
        Program.WORKLOAD,
        (*arguments, f"stride={stride}") if stride else arguments,
        _INDEPENDENT if shape == "tiny" else _INDEPENDENT + _COLLECTIVE,
    )


def _list(block: str, stride: str) -> Case:
    return Case(
        f"{block} in {stride}, 64M",
        Program.LIST_IO,
        (f"block={block}", f"stride={stride}", "size=64M"),
        ("cold-write", "cold-read", "warm-write", "warm-read"),
    )


def _varied(case: Case, *arguments: str, only: str = "") -> Case:
    steps = tuple(step for step in case.steps if step.endswith(only))
    return replace(case, arguments=case.arguments + arguments, steps=steps)


def _e3sm(letter: str, size: str) -> Case:
    arguments = (f"shape=e3sm-{letter.lower()}", f"size={size}", "hints=romio_cb_write=enable")
    return Case(
        f"E3SM {letter}, {size}",
        Program.WORKLOAD,
        (*arguments, "repetitions=1"),
        ("collective-write",),
    )


def _records(block: str, fill: str, stride: str, size: str) -> Case:
    case = _varied(_workload("records", block, size, stride), f"fill={fill}")
    return replace(case, label=f"records {block}, {fill} in {stride}, {size}")


def _synced(*cases: Case) -> tuple[Case, ...]:
    return tuple(_varied(case, "sync=yes") for case in cases)


def scaled(case: Case, factor: int) -> Case:
    """Of a case whose file's size is given in MiB."""
    old = next(argument for argument in case.arguments if argument.startswith("size="))
    size = f"{int(old[len('size='):-1]) * factor}M"
    arguments = tuple(f"size={size}" if each == old else each for each in case.arguments)
    return replace(case, label=f"{case.label.rpartition(' ')[0]} {size}", arguments=arguments)


STRIDED_8 = _workload("strided", "8", "4M")

# Sizes are chosen so that the slowest peer takes about a second.
HEADLINE = (
    _workload("contiguous", "1M", "64M"),
    STRIDED_8,
    _workload("strided", "64", "16M"),
    _workload("strided", "512", "32M"),
    _workload("strided", "64K", "64M"),
    _workload("sparse", "64", "32M", stride="4K"),
    _workload("tiles", "8", "32M"),
    _workload("cubes", "8", "32M"),
    _workload("variables", "192", "12M"),
    _workload("irregular", "64", "16M"),
    _workload("tiny", "64", "4M"),
)

OTHER_SHAPES = (
    _workload("contiguous", "16K", "16M"),
    _workload("strided", "16", "2M"),
    _workload("strided", "24", "6M"),
    _workload("strided", "136", "20M"),
    _workload("strided", "1000", "1M"),
    _workload("strided", "4K", "48M"),
    _workload("strided", "256K", "128M"),
    _workload("sparse", "512", "48M", stride="64K"),
    _workload("tiles", "4", "8M"),
    _workload("cubes", "24", "10M"),
    _workload("variables", "40", "5M"),
    _workload("irregular", "1000", "24M"),
    _workload("tiny", "200", "6M"),
    _workload("structs", "4K", "16M"),
)

ALIGNED = tuple(_varied(case, "aligned=yes") for case in HEADLINE)
SYNCED = tuple(_varied(case, "sync=yes", only="write") for case in HEADLINE)
COLD = tuple(_varied(case, "cold=yes", "repetitions=1", only="read") for case in HEADLINE)

# Each rank moves more than the memory that it may add, so a copy of the request would show.
LARGE = tuple(
    _varied(_workload(shape, block, "256M"), "memory=yes", "repetitions=1")
    for shape, block in (
        ("contiguous", "64M"),
        ("strided", "64"),
        ("cubes", "8"),
        ("irregular", "256"),
        ("tiny", "4000"),
    )
)

LISTS = (_list("200", "16K"), _list("4K", "8K"), _list("4K", "64K"), _list("64K", "256K"))

CHECKPOINTS = tuple(
    Case(f"{side}^3 cells", Program.CHECKPOINT, ("checkpoint.h5", str(side)), _COLLECTIVE)
    for side in (64, 128)
)

SMALL_CALLS = _synced(
    _workload("tiny", "200", "1M"),
    _workload("tiny", "4000", "16M"),  # rows, as HDF5 sends them by default
)
IOR_HARD = _varied(_workload("tiny", "47008", "72M"), "sync=yes", only="write")
H5PY_ROWS = Case("h5py's rows, 8M", Program.ROWS, (), ("independent-write",))
WITH_BARRIERS = replace(
    _varied(_workload("tiny", "200", "256K"), "barriers=yes", only="write"),
    label="tiny 200, 256K, with barriers",
)

MESSAGES = tuple(
    Case(label, Program.MESSAGES, (argument,), ("message-pingpong", "message-allreduce"))
    for label, argument in (("no file", "file=no"), ("a file open", "file=yes"))
)
NONBLOCKING = Case("96M", Program.MESSAGES, ("file=yes", "repetitions=3"), ("start-iwrite",))

CEPHFS = _synced(
    _workload("contiguous", "1M", "32M"),
    _workload("strided", "64", "8M"),
    _workload("strided", "4K", "16M"),
    _workload("tiles", "8", "16M"),
    _workload("cubes", "8", "16M"),
    _workload("variables", "192", "12M"),
    _workload("irregular", "64", "8M"),
    _records("64", "512K", "16M", "64M"),
    _workload("tiny", "47008", "32M"),  # IO500's ior-hard
) + SMALL_CALLS

SITE = tuple(case for case in CEPHFS if not case.label.startswith("records"))

CEPHFS_CACHED = _synced(
    _workload("contiguous", "1M", "32M"),
    _workload("strided", "64", "8M"),
    _workload("cubes", "8", "16M"),
    _workload("tiny", "47008", "32M"),
)

CEPHFS_WIDE = _synced(
    _workload("strided", "1000", "24M"),
    _workload("cubes", "24", "10M"),
    _workload("irregular", "256", "4M"),
    _workload("tiny", "10000", "12M"),
)

E3SM = _e3sm("F", "128M"), _e3sm("G", "64M"), _e3sm("I", "176M")
E3SM_REPEATED = tuple(_varied(case, "repetitions=3") for case in E3SM)
E3SM_SMALL = _e3sm("F", "32M"), _e3sm("G", "24M"), _e3sm("I", "44M")
