"""The command line."""

from __future__ import annotations

import argparse
import difflib
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from . import machine, report
from .bed import STOP_SIGNALS
from .launch import Launcher
from .measure import Measurements, measure
from .model import Section
from .sections import SECTIONS
from .selection import narrowed

_INTERRUPTED_STATUS = 128 + signal.SIGINT


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number above 0")
    return int(text)


def _section(name: str) -> Section:
    by_name = {section.name: section for section in SECTIONS}
    if name not in by_name:
        nearest = difflib.get_close_matches(name, by_name, n=1, cutoff=0)[0]
        raise argparse.ArgumentTypeError(f"{name}: no such section; the nearest is {nearest}")
    return by_name[name]


def _parser() -> argparse.ArgumentParser:
    listing = "".join(f"  {section.name:15}{section.title}\n" for section in SECTIONS)
    parser = argparse.ArgumentParser(
        description="Measure Weir against ROMIO and OMPIO on this host, which should be idle.",
        epilog=f"sections:\n{listing}\n"
        "The exit status is 1 if a run fails or gives wrong data, but not for a missed target,\n"
        "nor for a peer's wrong data on CephFS.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("build", type=Path, metavar="BUILD_DIR", help="the folder in which Weir was built")
    add("sections", type=_section, nargs="*", metavar="SECTION", help="default: all of them")
    add("--case", action="append", metavar="GLOB", help="only these rows, such as 'strided 64,*'")
    add("--step", action="append", metavar="GLOB", help="only these steps, such as '*-write'")
    add("--rounds", type=positive, default=3, metavar="N", help="default: %(default)s")
    add("--ranks", type=positive, default=2, metavar="N", help="not on CephFS; default: 2")
    add("--dir", type=Path, help="where the files go, up to 256 MiB; default: BUILD_DIR")
    add("--json", action="store_true", help="print JSON, with every round's times")
    return parser


def _on_stop_signals(handler: Callable[..., None]) -> None:
    for number in STOP_SIGNALS:
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, handler)


def _interrupt(*_: object) -> None:
    """Only once, so that a second Ctrl-C does not cut the cleanup short."""
    _on_stop_signals(lambda *_: None)
    raise KeyboardInterrupt


def until_interrupted(work: Callable[[], Measurements]) -> Measurements:
    _on_stop_signals(_interrupt)
    try:
        results = work()
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        sys.exit(_INTERRUPTED_STATUS)
    # Not before, when a closed pipe would leave a test bed running.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    return results


def main() -> int:
    parser = _parser()
    options = parser.parse_intermixed_args()
    folder = options.dir or options.build
    named = dict.fromkeys(options.sections or SECTIONS)
    chosen = (narrowed(section, options.case or (), options.step or ()) for section in named)
    sections = [section for section in chosen if section.cases]
    if not sections:
        labels = dict.fromkeys(case.label for section in named for case in section.cases)
        parser.error(f"--case and --step match nothing; the rows are: {'; '.join(labels)}")
    try:
        launcher = Launcher(options.build, folder, options.ranks)
    except OSError as error:
        parser.error(f"{error.filename}: {error.strerror}; run make build first")
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        parser.error(f"{folder}: not a folder that can be written; name another with --dir")

    setup = {**machine.describe(folder), "Ranks": str(options.ranks), "Rounds": str(options.rounds)}
    results = until_interrupted(lambda: measure(sections, launcher, options.rounds))
    print((report.as_json if options.json else report.as_markdown)(results, sections, setup))
    return 1 if results.failures else 0
