"""A page's charts."""

import re

import jobs
from allocator import memory_event
from kit import EXAMPLE, annotation, call, frame, kernel, launch, small_trace
from pages import BrowserTest

SVG = "document.querySelector('.timeline')"
LEGEND = "return texts('.legend span', part('Timeline'))"
GEMM = {"dims": [[1000, 1000]] * 2, "types": ["c10::BFloat16"] * 2}


def two_steps():
    """In each step of 1 ms, the GPU waits 400 µs for the loader and then computes for 500."""
    events = []
    for step in 1, 2:
        ts = 1000 * step
        events += [annotation(f"ProfilerStep#{step}", ts, 1000), launch(step, ts + 400)]
        events += [annotation("enumerate(DataLoader)#_Iter.__next__", ts, 400)]
        events += [kernel(step, ts + 410, 500, "gemm")]
    return events


class Timeline(BrowserTest):
    def test_lanes_say_what_happens_at_the_cursor(self):
        self.show(two_steps())
        lanes = self.see(f"return texts('.label', {SVG})")
        self.assertEqual(lanes, ["Steps", "GPU 0", "Host thread 90", "Critical path"])
        self.assertEqual(self.see(LEGEND)[:2], ["compute 50.0%", "idle: data loading 40.0%"])
        self.see(f"{SVG}.focus()")
        for key, words in [
            ("ArrowRight", "Steps: step 2, for 1.000 ms"),
            ("ArrowDown", "GPU 0: idle: data loading, enumerate.*, for 400.000 µs"),
            ("ArrowDown", "Host thread 90: data loading"),
            ("ArrowDown", "Critical path: on the host"),
        ]:
            self.browser.press(key)
            self.assertRegex(self.see("return texts('.readout', part('Timeline'))[0]"), words)

    def test_zoom_by_dragging_by_key_and_by_step(self):
        self.show(two_steps())
        whole = self.see(LEGEND)
        self.browser.drag(SVG, 0.25, 0.4)
        self.assertEqual(self.see(LEGEND)[0], "compute 100.0%")
        self.browser.back()
        self.assertEqual(self.see(LEGEND), whole)
        self.see("all('select')[0].focus()")
        self.browser.press("ArrowDown", "ArrowDown")
        self.assertIn("zoom=1000000_2000000", self.see("return location.hash"))
        self.see(f"{SVG}.focus()")
        self.browser.press("0")
        self.assertEqual(self.see(LEGEND), whole)

    def test_summaries_keep_the_page_small_and_the_shares_exact(self):
        events = []
        for number in range(1, 60_001):
            events += [launch(number, 10 * number - 9), kernel(number, 10 * number, 3)]
        self.show(events)
        self.assertLess((self.folder / "page.html").stat().st_size, 1_000_000)
        self.assertIn("compute 30.0%", self.see(LEGEND))
        self.assertLess(self.see(f"return all('*', {SVG}).length"), 100)

    def test_a_servers_steps_have_their_phases(self):
        self.show(EXAMPLE)
        self.assertLessEqual({"step: prefill", "step: decode"}, set(self.see(LEGEND)))


class OtherCharts(BrowserTest):
    def test_the_flame_graph_goes_from_module_to_kernel_and_enlarges(self):
        self.show(small_trace() + [frame("nn.Module: Net_0", 800, 900)])
        boxes = "return all('.flame button').map(box => [box.textContent, box.style.width])"
        path = [[name, "93.0233%"] for name in ("Net_0", "aten::linear", "aten::mm", "gemm")]
        self.assertEqual(self.see(boxes)[1:5], path)
        self.see("all('.flame button')[0].focus()")
        self.browser.press("ArrowDown", "ArrowRight", "Enter")
        names = ["All", "(no module)", "aten::relu", "relu"]
        self.assertEqual(self.see(boxes), [[name, "100%"] for name in names])
        self.browser.back()
        self.assertEqual(self.see(boxes)[1:5], path)

    def test_a_variant_at_its_roof_is_drawn_on_it(self):
        self.save(b'{"bf16_tflops": 100, "mem_bw_gb_s": 1000}', "peaks.json")
        self.show(call("aten::mm", 1, 20, **GEMM), "--peaks", "peaks.json")
        script = """return [all('circle')[0].cy.baseVal.value, all('.roof')[0].points[2].y,
                            texts('circle title')[0]]"""
        point, roof, tip = self.see(script)
        self.assertAlmostEqual(point, roof, places=2)
        self.assertIn("FLOPs per byte: 333.333\nTFLOP/s: 100.000", tip)

    def test_the_roofline_and_its_table_select_each_other(self):
        events = []
        for n in range(1, 10):
            events += call(
                "aten::mm", n, 100 - n, f"gemm{n}", **GEMM | {"dims": [[2**n] * 2] * 2}
            )
        self.show(events)
        self.browser.drag("all('circle').find(one => one.textContent.includes('[[512, '))")
        self.assertEqual(self.see("return texts('.chosen .shape')")[-1], "Kernelsgemm9")
        self.see("all('.chooser')[1].focus()")
        self.browser.press("Enter")
        (tip,) = self.see("return texts('circle.chosen')")
        self.assertIn("[[4, 4], [4, 4]]", tip)

    def test_an_estimate_looks_different(self):
        self.show(EXAMPLE, "--capture", EXAMPLE.with_name("moe_model_capture.json.gz"))
        script = """return all('tr[data-place]', part('Roofline')).map(row => [
            row.querySelector('[data-title=Basis]').textContent !== 'exact',
            Boolean(row.querySelector('.uncertain'))])"""
        self.assertEqual({tuple(pair) for pair in self.see(script)}, {(True, True), (False, False)})
        self.assertTrue(self.see("return all('circle.rough').length"))

    def test_ranks_have_a_bar_and_a_wait_each_and_unproven_skews_are_marked(self):
        self.show(jobs.Job(3, slow=1).save(self), command="ranks")
        self.assertIn("Rank 1 holds the others back", self.see("return texts('.answer')[0]"))
        section = "part('The mean step')"
        self.assertEqual(self.see(f"return all('.stack', {section}).length"), 3)
        self.assertEqual(len(self.see(f"return texts('[data-title=Wait]', {section})")), 3)
        self.assertEqual(self.see("return all('svg rect[fill-opacity]').length"), 3 * 12)
        self.show(jobs.Job(3).save(self, "level"), command="ranks")
        script = """return all('[data-title=Skew]').map(cell =>
            [cell.nextSibling.textContent, Boolean(cell.querySelector('.uncertain'))])"""
        seen = {tuple(pair) for pair in self.see(script)}
        self.assertIn(("no", True), seen)
        self.assertFalse(seen & {("no", False), ("yes", True)})

    def test_the_memory_plot_shows_its_peak(self):
        levels = [(10, 2**20, 2**20), (20, 2**21, 3 * 2**20), (30, -(2**21), 2**20)]
        events = [memory_event(ts, size, abs(size), level, 2**22) for ts, size, level in levels]
        self.show(events, command="memory")
        self.assertEqual(self.see("return texts('svg .label')"), ["peak 3.00 MiB"])
        self.see("document.querySelector('figure svg').focus()")
        self.browser.press("ArrowRight")
        words = self.see("return texts('.readout')[0]")
        self.assertEqual(re.findall(r"[\d.]+ MiB", words), ["1.00 MiB", "4.00 MiB"])


class Colours(BrowserTest):
    def test_each_cause_and_phase_has_one_of_its_own(self):
        """They are numbered by the causes, so a new cause moves those after it."""
        self.show(small_trace())
        rules = re.findall(r"\.cause(\d+) {", (self.folder / "page.html").read_text())
        self.assertEqual(list(map(int, rules)), list(range(len(rules))))
        styles = "all('[class^=cause]').map(node => getComputedStyle(node))"
        colours = self.see(f"return {styles}.map(style => style.getPropertyValue('--colour'))")
        self.assertTrue(colours and all(colours))
        self.assertTrue(self.see(f"return all('path.cause{len(rules) - 1}').length"))
