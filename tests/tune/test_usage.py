"""The command line, and the manual."""

import re
import shlex
import unittest

from commands import BUILD, SOURCE, Case

MANUAL = (SOURCE / "man/weir-tune.1").read_text().replace("\\-", "-")


class Usage(Case):
    def test_mistakes_are_named(self):
        for words, message in (
            ("", "no command"),
            ("stauts", "'status'"),
            ("run --dry-rum", "--dry-run"),
            ("run --policy dail", "'dial'"),
            ("run --interval 0", "from 10ms to 10s"),
            ("run --bound max_rpc_in_flight=1:2", "'max_rpcs_in_flight'"),
            ("run --bound max_rpcs_in_flight=9:2", "within 1:256"),
            ("status --policy dial", "does not go with status"),
            ("status now", "only options"),
            ("collect -o samples", "one of"),
            ("collect -o samples --live", "--duration"),
            ("collect -o samples --live --duration 1m --floor half", "--floor"),
            ("train", "-o MODEL"),
            ("sim --root .", "does not go with sim"),
            ("eval --root .", "does not go with eval"),
            ("collect -o samples --simulated --root .", "only without --simulated"),
            ("collect -o samples --simulated --floor 10%", "only with --live"),
            ("status --duration 1s", "only with --watch"),
            ("run --metrics-by device", "only with --metrics"),
            ("run --experiment 5s", "at least 20 intervals"),
            ("job start", "takes ID"),
            ("report", "takes LOG"),
            ("sim --scenario vpic", "'vpic-io'"),
        ):
            self.assertIn(message, self.tune(*words.split(), status=2))

    def test_the_manual_has_every_option(self):
        forms = re.findall(r"^  (\w+(?: \w+)?) ", self.tune("--help"), re.MULTILINE)
        self.assertEqual(len(forms), 12)
        for form in forms:
            for option in re.findall("--[a-z-]+", self.tune(*form.split(), "--help")):
                self.assertIn(option, MANUAL)

    @unittest.skipUnless((BUILD / "libexec/weir/weir-tune-train").exists(), "no XGBoost")
    def test_the_manuals_examples_run(self):
        examples = re.findall(r"^weir tune (\w.*)", MANUAL, re.MULTILINE)
        self.assertEqual(len(examples), 4)
        for example in examples:
            self.assertTrue(self.tune(*shlex.split(example)))

    def test_a_listing_as_people_save_it(self):
        lines = ("osc.fs-OST0000-osc-ff.max_rpcs_in_flight=32", "mdc.x.y=", "junk", "")
        (self.folder / "saved").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
        (osc,) = self.json("status", "--root", "saved")["oscs"]
        self.assertEqual((osc["max_rpcs_in_flight"], osc["read_bytes"]), (32, None))


if __name__ == "__main__":
    unittest.main()
