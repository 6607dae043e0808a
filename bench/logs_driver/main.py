"""The command line."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from driver import machine
from driver.report import table

from .bench import Bench, SkippedError
from .planted import planted, sparse
from .speed import large, scale, week

_SECTIONS = {section.__name__: section for section in (week, large, scale, planted, sparse)}
_ROUNDS = 5
_DATA = Path(os.environ.get("DARSHAN_DATA", Path(__file__).resolve().parents[3] / "shared/darshan"))


def _parse() -> argparse.Namespace:
    listing = "".join(f"  {name:9}{section.__doc__}\n" for name, section in _SECTIONS.items())
    parser = argparse.ArgumentParser(
        description="Measure weir logs on this host, which should be idle.",
        epilog=f"sections:\n{listing}\nA failed run gives status 1; a missed target does not.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("build", type=Path, metavar="BUILD_DIR", help="the folder in which Weir was built")
    add("sections", nargs="*", metavar="SECTION", help="default: all of them")
    add("--dir", type=Path, help="where the files go, up to 4 GB; default: BUILD_DIR")
    add("--json", action="store_true", help="print JSON")
    options = parser.parse_intermixed_args()
    for name in set(options.sections) - set(_SECTIONS):
        parser.error(f"{name}: no such section; choose from {', '.join(_SECTIONS)}")
    return options


def main() -> int:
    options = _parse()
    folder = options.dir or options.build
    if not (options.build / "libexec/weir/weir-logs").exists():
        print("Skipped: this build has no weir logs", file=sys.stderr)
        return 0
    setup = machine.describe(folder)
    blocks, document = [table(list(setup), [list(setup.values())])], {}
    for name in options.sections or _SECTIONS:
        print(f"measuring {name}", file=sys.stderr)
        try:
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                figures = list(_SECTIONS[name](Bench(options.build, Path(scratch), _DATA, _ROUNDS)))
        except SkippedError as reason:
            print(f"Skipped {name}: {reason}", file=sys.stderr)
            continue
        except subprocess.CalledProcessError as error:
            print(error, file=sys.stderr)
            return 1
        rows = [(f.name, f"{f.value:.3g}", f.target, f.outcome) for f in figures]
        blocks += [
            f"### {_SECTIONS[name].__doc__}",
            table(("Figure", "Measured", "Target", ""), rows),
        ]
        document[name] = [{**vars(figure), "outcome": figure.outcome} for figure in figures]
    print(
        json.dumps({"setup": setup, **document}, indent=2) if options.json else "\n\n".join(blocks)
    )
    return 0
