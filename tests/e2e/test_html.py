"""A page as a whole: its lead, its links, its layouts and its keyboard."""

import re
import subprocess

import jobs
from kit import EXAMPLE, SHARED, annotation, call, needs_real_traces, op, small_trace
from pages import BrowserTest, PageTest

HOSTILE = [
    "</script><script>faults.push('ran')</script>",
    "<img src=x onerror=\"faults.push('ran')\">",
    "<!--<script>",
    "\"'&amp; onmouseover=x",
    "__proto__",
    "<!-- other pages -->",
]


class Markup(PageTest):
    def test_words_and_first_rows_need_no_script(self):
        text = self.page(EXAMPLE).read_text()
        plain = text[text.index("<body>") : text.index("<script")]
        marks = 'class="answer"', "stacked", ">Findings", "<h2>Timeline", "<h2>GPU time by op"
        order = [plain.index(mark) for mark in marks]
        self.assertEqual(order, sorted(order))
        self.assertIn('>aiter::fused_moe_</td><td class="figure">49.66%<', plain)
        self.assertNotRegex(text, r"https?:|\bsrc=|url\(|@import")

    def test_a_partial_report_says_so_at_the_top(self):
        cut = self.save(small_trace()).read_bytes()[:-200]
        header = re.search("<header>.*</header>", self.page(cut, code=4).read_text(), re.S)[0]
        self.assertIn('class="alert" role="alert">PARTIAL', header)

    def test_pages_link_to_the_index_and_to_the_siblings_that_exist(self):
        job = jobs.Job(2).save(self)
        self.save([op("aten::mm", 1, 5)], job / "no_work.json")
        self.run_tracer("report", job, "-o", "out")
        pages = {path.resolve() for path in self.folder.glob("out/**/*.html")}
        self.assertEqual(len(pages), 4)
        for page in self.folder.glob("out/*/report.html"):
            links = re.findall(r'href="(\.\./[^"]*)"', page.read_text())
            self.assertEqual({(page.parent / link).resolve() for link in links}, pages)


class Lead(BrowserTest):
    def test_the_answer_and_the_bar(self):
        events = [e for n in range(1, 41) for e in call("aten::mm", n, 900)]
        self.show(events + [annotation("ProfilerStep#1", 1000, 40000)])
        (answer,) = self.see("return texts('.answer')")
        self.assertRegex(answer, "limited by its kernels: the GPU computes for 90.00% of the time")
        widths = self.see("return all('.stack i').map(part => parseFloat(part.style.width))")
        self.assertEqual((widths[0], round(sum(widths))), (90, 100))

    def test_each_finding_leads_to_its_evidence(self):
        self.show(EXAMPLE)
        script = """return all('article', part('Findings')).map(finding => {
            const link = all('.evidence', finding).find(one => one.dataset.row) ||
                         finding.querySelector('.evidence');
            link.click();
            const section = document.getElementById(link.hash.slice(1));
            return [link.dataset.row, texts('.open > .lead', section)[0] || '',
                    Math.abs(section.getBoundingClientRect().top) < innerHeight];
        })"""
        seen = self.see(script)
        self.assertTrue(any(row for row, _, _ in seen))
        for row, opened, is_in_view in seen:
            self.assertEqual((opened if row else "", is_in_view), (row, True))

    def test_hostile_names_stay_text(self):
        events = []
        for number, name in enumerate(HOSTILE, 1):
            events += call(name, number, 900 - number, name, dims=[[1]], types=[name])
        self.save(events, "job/<img src=x>.json")
        self.run_tracer("report", "job", "-o", "out")
        self.browser.open(next(self.folder.glob("out/*/report.html")))
        script = """all('.parent').forEach(row => row.click());
        const names = texts('.parent:not(.details *) > .name', part('GPU time by op'));
        all('input').forEach(box => type(box, '<img'));
        return [names, all('img').length]"""
        self.assertEqual(self.see(script), [HOSTILE, 0])
        self.browser.open(self.folder / "out/index.html")
        script = "return [texts('td.name'), all('td a').map(link => link.getAttribute('href'))]"
        names, links = self.see(script)
        self.assertEqual(names, ["job/<img src=x>.json", "(all ranks)"])
        self.assertEqual([(self.folder / "out" / link).is_file() for link in links], [True] * 3)

    def test_both_themes(self):
        script = """const colour = () => getComputedStyle(document.body).backgroundColor;
        const first = colour();
        document.getElementById('theme').click();
        return [first, colour()];"""
        self.show(small_trace())
        light, dark = self.see(script)
        self.assertNotEqual(light, dark)
        self.browser.open(self.folder / "page.html", theme="dark")
        self.assertEqual(self.see(script), [dark, light])

    @needs_real_traces
    def test_a_real_page_is_small(self):
        self.show(SHARED / "traces/kineto/flux_stacks.json.gz")
        self.assertLess((self.folder / "page.html").stat().st_size, 2e6)
        self.assertIn("T5EncoderModel_0", self.see("return texts('.flame button')"))


class EveryCommand(BrowserTest):
    def test_headings_are_words_and_nothing_is_blank_or_overlaps(self):
        script = """all('table').forEach(table => table.querySelector('.opener')?.click());
        const box = node => node.getBoundingClientRect();
        const overlaps = node => node.nextElementSibling?.matches('p, pre') &&
                                 box(node).bottom > box(node.nextElementSibling).top + 1;
        const words = node => [...node.childNodes].filter(part => part.nodeName !== 'CODE');
        return {
            headings: all('h2, h3, h4, th').flatMap(words).map(node => node.textContent),
            blank: all('tbody > tr').filter(row => !row.textContent.trim()).length,
            overlapping: all('pre, p').filter(overlaps).length,
            dead: all('a[href^="#"]').filter(a => !document.getElementById(a.hash.slice(1))).length
        }"""
        for command in self.every_page():
            seen = self.see(script)
            keys = [words for words in seen.pop("headings") if re.search("[a-z]_[a-z]", words)]
            self.assertEqual(keys if command != "query" else [], [], command)
            self.assertEqual(seen, {"blank": 0, "overlapping": 0, "dead": 0}, command)

    def test_no_figure_is_out_of_sight_on_a_phone(self):
        script = """await new Promise(requestAnimationFrame);
        all('table').forEach(table => table.querySelector('.opener')?.click());
        return all('td, svg, pre, .flame').filter(node => node.getBoundingClientRect().right > 376)
            .map(node => node.textContent.slice(0, 50))"""
        for command in self.every_page():
            self.browser.resize(375)
            self.assertEqual(self.see(script), [], command)

    def test_tab_reaches_every_control_and_shows_the_focus(self):
        self.show(small_trace())
        count = self.see(
            """window.controls = all('a, button, input, select, summary, svg[tabindex]')
                .filter(node => node.checkVisibility() && node.tabIndex >= 0);
            window.reached = new Set();
            addEventListener('focusin', ({target}) =>
                getComputedStyle(target).outlineStyle !== 'none' && reached.add(target));
            return controls.length"""
        )
        self.browser.press(*["Tab"] * (count + 5))
        self.assertGreater(count, 30)
        self.assertEqual(self.see("return controls.filter(one => !reached.has(one)).length"), 0)

    def test_print_has_every_row_and_column(self):
        events = []
        for number in range(1, 61):
            name = f"op_{number}_" + "x" * 120 * (number == 1)
            events += call(name, number, number + 0.123, dims=[[8, 4], [4, 2]], types=["float"] * 2)
        self.show(events)
        titles = self.see("return texts('th', part('GPU time by op'))")
        run = subprocess.run(["pdftotext", "-", "-"], input=self.browser.pdf(), capture_output=True)
        printed = run.stdout.decode().split("Each op owns")[1].split("Flame graph")[0]
        for number in range(1, 61):
            self.assertIn(f"{number}.123 µs", printed)
        self.assertEqual([title for title in titles[1:] if title not in printed], [])
        self.assertEqual(self.see("return all('.parent', part('GPU time by op')).length"), 12)
