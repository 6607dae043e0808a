"""The pages, as people use them."""

import base64
import random
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from browser import Browser
from forge import DAY, GIB, MIB, START, Log
from support import WEIR, logs, tar
from test_jobs import two_checkpoints

SMALLEST_TEXT = "Math.min(...all('svg text').filter((t) => t.textContent).map((t) => parseFloat(getComputedStyle(t).fontSize) * Math.hypot(t.getScreenCTM().a, t.getScreenCTM().b)))"
OVERPRINTED = """all('svg').flatMap((svg) => {
  const texts = [...svg.querySelectorAll('text')].map((t) => [t.textContent, t.getBoundingClientRect()]);
  const meet = (a, b) => a.left + 1 < b.right && b.left + 1 < a.right && a.top + 3 < b.bottom && b.top + 3 < a.bottom;
  return texts.flatMap(([name, a], i) => texts.slice(0, i).filter(([, b]) => meet(a, b)).map(([other]) => `${name} on ${other}`));
})"""


def centre():
    """Four users, each with a program that runs 4 times after noon on 40 days. user10 has a mount of
    its own and small calls. On day 20, the others are slow."""
    chance = random.Random(1)
    users = (
        ("user1", "/scratch", MIB),
        ("user10", "/home", 1000),
        ("<img>", "/scratch", MIB),
        ("ann", "/scratch", MIB),
    )
    for uid, (user, mount, call) in enumerate(users):
        for run in range(160):
            jobid, day = 1000 * uid + run + 1, run // 4
            slowness = 3 if (day == 20 and mount == "/scratch") or run == 7 else 1
            start = START + day * DAY + 12 * 3600 + 600 * (run % 4)
            log = Log(f"/bin/app{uid}", uid=uid, jobid=jobid, start=start)
            seconds = 50 * slowness * chance.lognormvariate(0, 0.05)
            yield (
                f"{user}_app{uid}_id{jobid}_x.darshan",
                log.posix(f"{mount}/f", write=(GIB, call, seconds)).bytes(),
            )


class Pages(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.folder, ignore_errors=True)
        cls.browser = Browser(cls.folder / "profile")
        cls.addClassCleanup(cls.browser.close)
        (cls.folder / "logs.tar").write_bytes(tar(dict(centre())))
        logs("analyze", cls.folder / "logs.tar", "-o", cls.folder / "out")
        cls.report, cls.job = cls.folder / "out/report.html", cls.folder / "job.html"
        logs("explain", two_checkpoints().save(cls.folder / "log"), "-o", cls.job)

    def setUp(self):
        self.browser.open(self.report)
        self.ask, self.texts = self.browser.ask, self.browser.texts

    def follow(self, selector):
        """Gives the text of the link's target."""
        return self.ask(
            f"const link = all(`{selector}`)[0]; link.click();"
            "const target = document.querySelector(link.hash); target.checkVisibility() && target.textContent"
        )

    def test_sorting_and_the_theme(self):
        column = "#programs td:nth-child(1)"
        self.ask("all('#programs th')[0].click()")
        self.assertEqual(self.texts(column), [f"app{n}_{n}" for n in (3, 2, 1, 0)])
        self.ask("all('#programs th')[0].click()")
        self.assertEqual(self.texts(column), [f"app{n}_{n}" for n in range(4)])
        paper = "getComputedStyle(document.body).backgroundColor"
        self.assertNotEqual(self.ask(paper), self.ask(f"all('#theme')[0].click(); {paper}"))
        self.assertEqual(self.ask("document.images.length"), 0)

    def test_a_finding_leads_to_its_application_behaviour_and_runs(self):
        self.assertRegex(self.follow(".leads a"), "app1_1.*Small requests")
        self.assertIn("app1_1user10", self.follow("#findings td:nth-child(1) a"))
        self.assertIn("user10_app1_id1008_x", self.follow("#findings td:nth-child(6) a"))
        self.assertIn("app1_1", self.follow("#findings td:nth-child(7) a"))
        self.assertEqual(self.ask("all('main a:not([href])').length"), 0)

    def test_the_first_list_is_ranked_and_agrees_with_the_tables(self):
        leads = self.ask(
            "all('.leads li').map((li) => {"
            "  const row = document.querySelector(li.querySelector('a').hash);"
            "  const heads = [...row.closest('table').tHead.rows[0].cells];"
            "  const cell = row.cells[heads.findIndex((th) => th.textContent === 'Core-hours lost')];"
            "  return [+li.dataset.value, +cell.dataset.value, row.closest('section').id]; })"
        )
        costs = [lead[0] for lead in leads]
        self.assertEqual(costs, sorted(costs, reverse=True))
        self.assertEqual(costs, [lead[1] for lead in leads])
        self.assertEqual({lead[2] for lead in leads}, {"findings", "incidents", "slow"})

    def test_one_filter_acts_on_everything_and_matches_whole_names(self):
        def apps():
            return set(
                re.findall(
                    "app\\d_\\d",
                    " ".join(self.texts("tbody tr:not(#incidents *), .leads a, svg, summary")),
                )
            )

        self.assertEqual(len(apps()), 4)
        for choice, expected, incidents in (
            ("user:user1", {"app0_0"}, 1),
            ("user:user10", {"app1_1"}, 0),
            ("app:app2_2", {"app2_2"}, 1),
            ("mount:/scratch", {"app0_0", "app2_2", "app3_3"}, 1),
        ):
            self.browser.choose("filter", choice)
            self.assertEqual(apps(), expected, choice)
            self.assertEqual(len(self.texts("#incidents tbody tr")), incidents)
            self.assertEqual(len(self.texts("#behaviours tbody tr")), len(expected))
            self.assertIn(f"(n = {160 * len(expected)})", self.hours()[0])

    def hours(self):
        titles = "[...document.querySelectorAll('#z_by_time svg:last-child .box title')]"
        return self.ask(f"{titles}.map((t) => t.textContent)")

    def test_the_zone_moves_the_charts_and_outlasts_going_back(self):
        first = "all('main time')[0].textContent"
        self.assertEqual(self.ask(first), "2024-01-01 12:00")
        before = self.hours()
        self.browser.choose("zone", "Asia/Tokyo")
        self.browser.choose("filter", "user:ann")
        self.assertEqual(self.ask(first), "2024-01-01 21:00")
        self.assertEqual([before[0][:5], self.hours()[0][:5]], ["12-15", "21-24"])
        self.browser.open(self.job)
        self.browser.back()
        self.browser.wait_for(
            f"({first} === '2024-01-01 21:00') === (all('#zone')[0].value === 'Asia/Tokyo')"
        )
        self.browser.wait_for(
            "(all('#programs tbody tr').length === 1) === (all('#filter')[0].value !== '')"
        )

    def test_on_a_phone_and_on_a_desk(self):
        for page in (self.report, self.job):
            for width in (390, 1280):
                with self.subTest(page=page.name, width=width):
                    self.browser.open(page, width)
                    self.ask("for (const fold of all('details')) fold.open = true")
                    self.assertLessEqual(self.ask("document.documentElement.scrollWidth"), width)
                    self.assertGreaterEqual(self.ask(SMALLEST_TEXT), 9)
                    self.assertEqual(self.ask(OVERPRINTED), [])

    def test_printing_clips_no_table(self):
        clipped = "all('.table').filter((t) => t.scrollHeight > t.clientHeight + 1 || t.scrollWidth > t.clientWidth + 1).length"
        self.browser.open(self.report, 740)  # the width of A4
        self.assertGreater(self.ask(clipped), 0)
        self.browser.call("Emulation.setEmulatedMedia", media="print")
        self.assertEqual(self.ask(clipped), 0)
        self.ask(
            "addEventListener('beforeprint', () => (window.folded = all('details:not([open])').length))"
        )
        pdf = base64.b64decode(self.browser.call("Page.printToPDF")["data"])
        self.assertGreater(pdf.count(b"/Type /Page\n"), 5)
        self.assertEqual(self.ask("window.folded"), 0)

    def test_the_simulators_open_with_their_verdicts(self):
        parts = subprocess.check_output([WEIR, "--help"], text=True)
        page = self.folder / "sim.html"
        for part, options, verdict in (
            ("tune", "--scenario far-read", "Weir has [.0-9]+ of the best"),
            (
                "pool",
                "--tenant terasort --tenant ycsb --policy rule --duration 4s",
                "The policy rule|No policy",
            ),
        ):
            with self.subTest(part):
                if f"\n  {part} " not in parts:
                    self.skipTest(f"weir {part} was not built")
                subprocess.run(
                    [WEIR, part, "sim", *options.split(), "-o", page],
                    check=True,
                    capture_output=True,
                )
                self.browser.open(page, 390)
                self.assertRegex(self.texts("main > :first-child")[0], f"^Simulated. ({verdict})")
                self.assertGreaterEqual(self.ask(SMALLEST_TEXT), 9)


if __name__ == "__main__":
    unittest.main()
