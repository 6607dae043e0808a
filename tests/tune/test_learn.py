"""Samples, training and the default model."""

import csv
import io
import os
import shutil
import unittest

from commands import BUILD, SHIPPED, Case

# XGBoost and OpenMP keep memory until the end.
os.environ["ASAN_OPTIONS"] = "detect_leaks=0"
trains = unittest.skipUnless((BUILD / "libexec/weir/weir-tune-train").exists(), "no XGBoost")


def rows():
    with open(SHIPPED / "simulated.csv") as stream:
        return list(csv.reader(stream))


class Learning(Case):
    def put(self, table, name="samples", encoding="utf-8", **dialect):
        text = io.StringIO()
        csv.writer(text, **dialect).writerows(table)
        (self.folder / name).write_bytes(text.getvalue().encode(encoding))
        return name

    def test_the_default_model_predicts_runs_that_it_never_saw(self):
        score = self.json("eval")["held_out"]["both"]
        self.assertGreater(score["precision"], 0.8)
        self.assertGreater(score["auc"], 0.85)

    def test_the_simulated_samples_are_this_simulators(self):
        self.tune("collect", "--simulated", "--runs", 6, "--run-time", "40s", "-o", "new")
        new = (self.folder / "new").read_text()
        self.assertGreater(new.count("\n"), 50)
        self.assertTrue((SHIPPED / "simulated.csv").read_text().startswith(new), "run make model")

    @trains
    def test_the_default_model_comes_from_its_samples(self):
        self.tune("train", "-o", "model")
        new, old = (
            self.json("eval", *model)["all"]["both"] for model in (("--model", "model"), ())
        )
        self.assertAlmostEqual(new["log_loss"], old["log_loss"], delta=0.005)

    @trains
    def test_only_a_better_model_replaces_one(self):
        header, *table = rows()
        inverse = [[*row[:-1], 1.15**2 / float(row[-1])] for row in table if row[2] == "read"]
        model = self.folder / "model"
        shutil.copy(SHIPPED / "model.json", model)
        self.assertFalse(
            self.json("train", self.put([header, *table[:600]]), "-o", model)["written"]
        )
        self.assertEqual(model.read_bytes(), (SHIPPED / "model.json").read_bytes())
        outcome = self.json("train", self.put([header, *inverse]), "-o", model)
        self.assertEqual((outcome["read"]["replaced"], outcome["write"]["replaced"]), (True, False))
        self.assertGreater(
            self.json("eval", "samples", "--model", model)["held_out"]["read"]["auc"], 0.8
        )

    @trains
    def test_training_refuses_too_little_and_spares_other_files(self):
        self.put(rows()[:20])
        self.assertIn("too few", self.tune("train", "samples", "-o", "model", status=1))
        self.assertIn("left as it is", self.tune("train", "-o", "samples", status=1))

    def test_runs_are_held_out_whole(self):
        header, row, *_ = rows()
        table = [[f"site-{run}", *row[1:]] for run in range(10) for _ in range(1000 + run)]
        held = self.json("eval", self.put([header, *table]))["held_out"]["both"]["samples"]
        self.assertIn(held, [2005 + 2 * first for first in range(5)])

    def test_samples_as_people_save_them(self):
        table = rows()[:200]
        expected = self.json("eval", self.put(table, lineterminator="\n"))
        joined = [*table[:100], [], table[0], *table[100:], table[1][:9]]
        self.assertEqual(
            self.json("eval", self.put(joined, encoding="utf-8-sig", quoting=csv.QUOTE_ALL)),
            expected,
        )
        self.assertIn("cut short", self.warnings)
        self.tune("collect", "--simulated", "--runs", 1, "-o", "samples")
        self.assertGreater(self.json("eval", "samples")["all"]["both"]["samples"], 199)

    def test_columns_are_found_by_name(self):
        table = rows()[:200]
        expected = self.json("eval", self.put(table))
        moved = [["A title"], *(["a; note", *reversed(row)] for row in table)]
        self.assertEqual(self.json("eval", self.put(moved, delimiter=";")), expected)
        refusal = self.tune("collect", "--simulated", "-o", "samples", status=1)
        self.assertIn("name a new file", refusal)

    def test_bad_samples_name_their_fault(self):
        header, row, *_ = rows()
        for table, message in (
            ([header, row, [*row[:-1], "fast"]], "line 3: ratio is 'fast'"),
            ([header[:-2], row], "'slot_room' is missing"),
            ([["weir_tune_run_v2"]], "newer Weir"),
            ([["a", "b"]], "not samples"),
            ([header], "no samples"),
        ):
            self.assertIn(message, self.tune("eval", self.put(table), status=1))


if __name__ == "__main__":
    unittest.main()
