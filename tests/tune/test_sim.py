"""The policies in virtual time, which repeats exactly. make bench runs all scenarios."""

import unittest
import xml.etree.ElementTree as ET

from commands import Case


class Simulation(Case):
    def scenario(self, name, *options):
        (found,) = self.json("sim", "--scenario", name, *options)["scenarios"]
        return found

    def test_a_long_link_gains(self):
        for name in ("far-read", "far-write"):
            found = self.scenario(name)
            self.assertGreater(found["weir"], 0.95 * found["best_static"])
            self.assertGreater(found["weir"], 1.75 * found["default"])

    def test_all_clients_shorten_the_queue_together(self):
        found = self.scenario("clients-16", "--tuned-clients", "all")
        self.assertGreater(found["weir"], 0.99 * found["default"])
        self.assertGreater(found["fairness"]["weir"], 0.95)
        self.assertLess(
            found["latency_seconds"]["weir"], 0.75 * found["latency_seconds"]["default"]
        )

    def test_a_few_tuned_clients_neither_give_nor_take(self):
        for name in ("half-tuned", "half-tuned-16", "canaries"):
            found = self.scenario(name)
            self.assertGreater(found["weir"], 0.99 * found["default"])
            self.assertGreater(found["fairness"]["weir"], 0.99)

    def test_drawn_scenarios_follow_their_seed(self):
        one, again, other = (self.json("sim", "--random", 1, "--seed", seed) for seed in (1, 1, 2))
        self.assertEqual(one, again)
        self.assertNotEqual(one["scenarios"][0]["summary"], other["scenarios"][0]["summary"])

    def test_it_repeats_and_loses_nothing_where_the_default_is_right(self):
        found = self.scenario("vpic-io", "--jobs", 1)
        self.assertEqual(self.scenario("vpic-io", "--jobs", 3), found)
        self.assertGreater(found["weir"], 0.97 * found["default"])

    def test_the_page_has_charts_and_says_what_it_is(self):
        self.assertIn("Simulated", self.tune("sim", "--scenario", "far-*"))
        page = (self.folder / "weir-tune-sim.html").read_text()
        self.assertRegex(
            page, r"<main>\s*<p class='banner'><b>Simulated. Weir has 0\.9\d of the best"
        )
        figures = [part.split("</svg>")[0] for part in page.split("<svg")[1:]]
        self.assertEqual(len(figures), 8)
        for figure in figures:
            paths = ET.fromstring(f"<svg{figure}</svg>").findall(".//{*}path")
            self.assertEqual(sum("line" in path.get("class", "") for path in paths), 3)


if __name__ == "__main__":
    unittest.main()
