"""Running weir tune in a folder of its own. BUILD_DIR names the build."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["BUILD_DIR"])
SOURCE = Path(__file__).resolve().parents[2]
SHIPPED = SOURCE / "share/tune"


def command(*arguments):
    return [str(BUILD / "bin/weir"), "tune", *map(str, arguments)]


class Case(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def tune(self, *arguments, status=0, **options):
        """Gives standard output, or standard error if the status is not 0."""
        done = subprocess.run(
            command(*arguments),
            capture_output=True,
            text=True,
            timeout=280,
            check=False,
            cwd=self.folder,
            **options,
        )
        self.assertEqual(done.returncode, status, f"{arguments}: {done.stderr}")
        self.warnings = done.stderr
        return done.stderr if status else done.stdout

    def json(self, *arguments):
        return json.loads(self.tune(*arguments, "--json"))
