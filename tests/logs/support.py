"""Running weir logs in a folder of its own. WEIR names the program."""

import csv
import io
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

WEIR = os.environ["WEIR"]
PUBLIC = Path(os.environ.get("DARSHAN_DATA", Path(__file__).parents[3] / "shared" / "darshan"))


def logs(*arguments, status=0, **options):
    done = subprocess.run(
        [WEIR, "logs", *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        timeout=200,
        check=False,
        **options,
    )
    assert done.returncode == status, f"{arguments}: status {done.returncode}: {done.stderr}"
    return done.stderr if status else done.stdout


def query(folder, sql, *options):
    return list(csv.DictReader(io.StringIO(logs("query", folder, sql, "--csv", *options))))


class Case(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.out = self.folder / "out"
