"""The command line and the manuals."""

import re
import shlex
import unittest

import forge
from support import SOURCE, Case, logs

MANUAL = (SOURCE / "man/weir-logs.1").read_text().replace("\\-", "-")


class Usage(Case):
    def test_wrong_usage(self):
        for words, message in (
            ("", "no command"),
            ("analyse x -o y", "the nearest is 'analyze'"),
            ("analyze x", "-o DIR"),
            ("analyze x -o y --minruns 3", "the nearest is --min-runs"),
            ("analyze x -o y --min-runs 0", "not a number"),
            ("cluster x --method loin", "the nearest is 'lion'"),
            ("report x --since 2024-02-30", "not a date"),
            ("report x --timezone Mars", "not a zone"),
            ("dump x --csv", "does not go with dump"),
        ):
            self.assertIn(message, logs(*words.split(), status=2, cwd=self.folder))

    def test_failures_name_their_cause(self):
        self.put("log", forge.simple())
        self.put("notes", b"hello")
        self.collect()
        for words, message in (
            ("collect missing -o out", "missing"),
            ("report in", "holds no collection"),
            ("query out 'SELECT nonsense FROM runs'", "nonsense"),
            ("explain --job 5 out", "no run of job 5"),
            ("explain in/notes", "no Darshan log"),
            ("dump in/notes", "no Darshan log"),
        ):
            self.assertIn(message, logs(*shlex.split(words), status=1, cwd=self.folder))

    def test_the_manual_has_every_option(self):
        for option in re.findall("--[a-z-]+", logs("--help")):
            self.assertIn(option, MANUAL)

    def test_the_manuals_examples_run(self):
        examples = re.findall("^weir logs (.*)", MANUAL, re.MULTILINE)
        self.assertEqual(len(examples), 4)
        for example in examples:
            self.assertTrue(logs(*shlex.split(example), cwd=self.folder))

    def test_every_column_is_documented(self):
        self.analyze([forge.simple()])
        words = set(re.findall("`(\\w+)`", (SOURCE / "docs/logs-tables.md").read_text()))
        for table in [
            "runs",
            "members",
            "behaviours",
            "slowdowns",
            "incidents",
            "findings",
            "analysis",
        ]:
            for name, *_ in self.query(f"DESCRIBE {table}"):
                name = re.sub("size_.*", "size_0_100", re.sub("^(read|write)_", "", name))
                self.assertIn(name, words)


if __name__ == "__main__":
    unittest.main()
