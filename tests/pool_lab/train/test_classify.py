"""weir pool classify, with the shipped model."""

import contextlib
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

WEIR = Path(os.environ["BUILD_DIR"]).resolve() / "bin/weir"


def classify(*words):
    return subprocess.run(
        [WEIR, "pool", "classify", *words], capture_output=True, text=True, timeout=60, check=False
    )


@contextlib.contextmanager
def tiny_writes(count):
    with tempfile.NamedTemporaryFile("w", suffix=".trace") as trace:
        trace.writelines(f"{i * 0.02:.2f} 0 {i * 4096} 4096 0\n" for i in range(count))
        trace.flush()
        yield trace


class Classify(unittest.TestCase):
    def test_presets_have_their_types(self):
        rows = json.loads(classify("terasort", "vdi", "ycsb", "--json").stdout)["workloads"]
        self.assertEqual([r["type"] for r in rows], ["bandwidth", "latency", "local latency"])
        self.assertGreaterEqual(min(r["agreeing_share"] for r in rows), 0.9)
        model = json.loads((WEIR.parents[1] / "share/weir/pool/fleetio.json").read_text())
        alphas = {kind["name"]: kind["alpha"] for kind in model["model"]["clusters"]["kinds"]}
        self.assertEqual({r["type"]: r["alpha"] for r in rows}, alphas)

    def test_a_flood_of_tiny_writes_is_new(self):
        with tiny_writes(25000) as trace:
            shown = classify(trace.name + ",speed=1").stdout
        self.assertRegex(shown, r"\.trace +new +0\.01 +2 +100\.0% +0\.0% +39\.1% +1 +4 KiB")

    def test_bad_input_is_named(self):
        with tiny_writes(100) as short, tempfile.TemporaryDirectory() as empty:
            for words, status, text in [
                ([short.name], 1, "100 requests are too few"),
                (["ycsb", "ycbs"], 2, "the nearest is 'ycsb'"),
                (["ycsb", "--models", empty], 1, "fleetio.json is missing, and classify needs it"),
                (["ycsb", "--models", empty], 1, "clusters; leave out --models"),
                ([], 2, "TRACE|PRESET"),
            ]:
                done = classify(*words)
                self.assertEqual(done.returncode, status)
                # The verdicts on the sound workloads among them are still given.
                self.assertEqual("latency" in done.stdout, status == 2 and len(words) > 1)
                self.assertIn(text, done.stderr)

    def test_a_misplaced_model_is_told_from_an_edited_one(self):
        shipped = WEIR.parents[1] / "share/weir/pool"
        own, other = ((shipped / f"{name}.json").read_text() for name in ("fleetio", "weir"))
        for contents, text in [
            (other, "a model of policy weir, not of fleetio; name it weir.json"),
            (own.replace('"seed":1', '"seed":2'), "edited or damaged"),
            (other.replace('"policy":"weir"', '"policy":"fleetio"'), "edited or damaged"),
            (own.replace('"checksum"', '"sum"'), "lacks a checksum"),
        ]:
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "fleetio.json").write_text(contents)
                done = classify("ycsb", "--models", folder)
            self.assertEqual(done.returncode, 1)
            self.assertIn(text, done.stderr)
            self.assertIn("weir pool train -p fleetio", done.stderr)


if __name__ == "__main__":
    unittest.main()
