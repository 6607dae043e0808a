"""The command line of a benchmark whose sections each yield figures with targets."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from . import machine
from .launch import RunFailed
from .report import table

_Bench = TypeVar("_Bench")


class SkippedError(Exception):
    """Says what a section lacks."""


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    least: float | None = None
    most: float | None = None

    @property
    def target(self) -> str:
        if self.least is not None:
            return f"at least {self.least:g}"
        return "" if self.most is None else f"at most {self.most:g}"

    @property
    def outcome(self) -> str:
        if self.least is not None:
            return "met" if self.value >= self.least else "missed"
        return "" if self.most is None else "met" if self.value <= self.most else "missed"


def _parse(part: str, titles: dict[str, str]) -> argparse.Namespace:
    listing = "".join(f"  {name:12}{title}\n" for name, title in titles.items())
    parser = argparse.ArgumentParser(
        description=f"Measure weir {part} on this host, which should be idle.",
        epilog=f"sections:\n{listing}\nA failed run gives status 1; a missed target does not.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("build", type=Path, metavar="BUILD_DIR", help="the folder in which Weir was built")
    add("sections", nargs="*", metavar="SECTION", help="default: all of them")
    add("--dir", type=Path, help="where the files go, up to 4 GB; default: BUILD_DIR")
    add("--json", action="store_true", help="print JSON")
    options = parser.parse_intermixed_args()
    for name in set(options.sections) - set(titles):
        parser.error(f"{name}: no such section; choose from {', '.join(titles)}")
    return options


def survey(
    part: str,
    sections: Sequence[Callable[[_Bench], Iterable[Figure]]],
    prepare: Callable[[Path, Path], _Bench],
) -> int:
    """`prepare` is given the build and an empty folder, before each section."""
    by_name = {section.__name__: section for section in sections}
    options = _parse(part, {name: section.__doc__ or "" for name, section in by_name.items()})
    folder = options.dir or options.build
    if not (options.build / f"libexec/weir/weir-{part}").exists():
        print(f"Skipped: this build has no weir {part}", file=sys.stderr)
        return 0
    setup = machine.describe(folder)
    blocks, document = [table(list(setup), [list(setup.values())])], {}
    for name in options.sections or by_name:
        print(f"measuring {name}", file=sys.stderr)
        try:
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                figures = list(by_name[name](prepare(options.build, Path(scratch))))
        except SkippedError as reason:
            print(f"Skipped {name}: {reason}", file=sys.stderr)
            continue
        except (subprocess.CalledProcessError, RunFailed) as error:
            print(error, file=sys.stderr)
            return 1
        rows = [(f.name, f"{f.value:.3g}", f.target, f.outcome) for f in figures]
        blocks += [
            f"### {by_name[name].__doc__}",
            table(("Figure", "Measured", "Target", ""), rows),
        ]
        document[name] = [{**vars(figure), "outcome": figure.outcome} for figure in figures]
    print(
        json.dumps({"setup": setup, **document}, indent=2) if options.json else "\n\n".join(blocks)
    )
    return 0
