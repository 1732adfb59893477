"""A page's tables: opening, sorting, searching, and the address that keeps them."""

import re

from kit import EXAMPLE, ROOT, call, op, small_trace
from pages import BrowserTest

RANKING = "part('GPU time by op')"
NAMES = f"texts('.parent:not(.details *) > .name > div', {RANKING})"
OPEN = f"texts('.open > .lead > div', {RANKING})"


class Rows(BrowserTest):
    def test_a_row_opens_to_its_kernels_and_its_variants_name_theirs(self):
        self.show(small_trace())
        bars = self.see(f"return all('.bar i', {RANKING}).map(bar => bar.style.width)")
        self.assertEqual(bars, ["100%", "7.5%"])
        self.browser.drag(f"all('.parent > .name', {RANKING})[0]")
        self.assertEqual(
            self.see(f"return texts('h4', {RANKING})"), ["Kernels (1)", "Variants (1)"]
        )
        lines = self.see(f"return texts('.shape', {RANKING})")
        self.assertEqual((lines[2], lines[-1]), ("Input Strides[[4, 1], [2, 1]]", "Kernelsgemm"))
        self.browser.drag(f"all('.parent > .name', {RANKING})[0]")
        self.assertEqual(self.see(f"return {OPEN}"), [])

    def test_numbers_too_long_for_a_double_keep_their_digits_and_their_order(self):
        numbers = [2**62 + 2, 7, -(2**62) - 1, 2**62 + 3, -(2**62) - 2, 2**62 + 1]
        sql = " UNION ALL ".join(f"SELECT {number} AS n" for number in numbers)
        self.show(small_trace(), "--sql", sql, command="query")
        cells = "return texts('td.figure')"
        self.assertEqual(self.see(cells), list(map(str, numbers)))
        self.see("all('th button')[0].focus()")
        self.browser.press("Enter")
        self.assertEqual(self.see(cells), list(map(str, sorted(numbers, reverse=True))))

    def test_an_open_row_stays_open_when_it_is_selected_or_sorted(self):
        self.show(small_trace())
        name = f"all('.parent > .name > div', {RANKING})[0]"
        self.browser.drag(name)
        for gesture in {"start": 0.001, "end": 0.9}, {"start": 0.02, "end": 0.02, "clicks": 2}:
            self.see("getSelection().empty()")
            self.browser.drag(name, **gesture)
            self.assertIn("aten", self.see("return String(getSelection())"))
            self.assertEqual(self.see(f"return {OPEN}"), ["aten::mm"])
        self.see(f"all('th button', {RANKING})[0].focus()")
        self.browser.press("Enter", "Enter")
        self.assertEqual(self.see(f"return {NAMES}"), ["aten::relu", "aten::mm"])
        self.assertEqual(self.see(f"return {OPEN}"), ["aten::mm"])

    def test_the_address_keeps_all_and_back_undoes_it(self):
        self.show(small_trace())
        state = f"return [{NAMES}, {OPEN}, {RANKING}.querySelector('input').value]"
        states = [self.see(state)]
        for control, keys in (".opener", ["Enter"]), ("input", "ate"), ("th.figure button", " "):
            self.see(f"{RANKING}.querySelector('{control}').focus()")
            self.browser.press(*keys)
            states.append(self.see(state))
        self.browser.press("Enter")
        last, fragment = self.see(state), self.see("return location.hash")
        self.assertEqual(last, [["aten::relu", "aten::mm"], ["aten::mm"], "ate"])
        for expected in reversed(states):
            self.browser.back()
            self.assertEqual(self.see(state), expected)
        self.browser.open(self.folder / "page.html", fragment)
        self.assertEqual(self.see(state), last)

    def test_a_link_reaches_a_row_that_is_far_down_and_ignores_nonsense(self):
        page = self.page([e for n in range(1, 100) for e in call(f"op{n}", n, 200 - n)])
        self.browser.open(page, "#gpu-time-by-op.open=80_x_999&gpu-time-by-op.sort=77-up")
        self.assertEqual(self.see(f"return {OPEN}"), ["op81"])
        self.assertLess(self.see("return all('.open')[0].getBoundingClientRect().top"), 900)

    def test_calls_in_a_diff_sort_as_numbers(self):
        def calls(*counts):
            names = [name for name, count in zip("abc", counts) for _ in range(count)]
            return [e for n, name in enumerate(names, 1) for e in call(name, n, 5)]

        self.show(calls(9, 100, 20), self.save(calls(8, 100, 30), "new.json"), command="diff")
        script = """const ops = part('Ops');
        all('th button', ops).find(button => button.textContent === 'Calls').click();
        ops.querySelector('.control')?.click();
        return texts('[data-title=Calls]', ops)"""
        self.assertEqual(self.see(script), ["100", "20 to 30", "9 to 8"])

    def test_figures_read_as_they_do_in_plain_html(self):
        for trace, command in (EXAMPLE, "analyze"), (
            ROOT / "examples/memory/leak.json.gz",
            "memory",
        ):
            self.show(trace, "--threshold", "0", command=command)
            plain = re.findall(
                r'<td class="figure">([^<]*)<', (self.folder / "page.html").read_text()
            )
            self.assertGreater(len(plain), 40)
            self.assertEqual(
                [text.strip("–") for text in self.see("return texts('td.figure')")], plain
            )

    def test_only_the_rows_in_sight_are_made(self):
        events = []
        for number in range(1, 50_001):
            events += call("aten::relu", number, 5, dims=[[number, 7]], types=["float"])
        self.show(events)
        script = f"""all('.parent', {RANKING})[0].click();
        const seen = [texts('h4', {RANKING}), all('*').length];
        type({RANKING}.querySelector('input'), '[[49999,');
        return [...seen, texts('.shape span', {RANKING})[0]];"""
        headings, nodes, found = self.see(script)
        self.assertEqual(headings, ["Kernels (1)", "Variants (50,000)"])
        self.assertLess(nodes, 3000)
        self.assertEqual(found, "[[49999, 7]]")

    def test_host_rows_open_to_their_shapes(self):
        self.show([op("<b>", 100, 9, [[8, 4]])], command="host")
        script = "all('.parent')[0].click(); return [texts('.lead')[0], texts('.shape span')[0]]"
        self.assertEqual(self.see(script), ["<b>", "[[8, 4]]"])


class Search(BrowserTest):
    def test_finds_what_is_seen_or_pasted_and_marks_it(self):
        self.show(small_trace())
        for words, name, marked in [
            ("ATEN::Relu ", "aten::relu", "aten::relu"),
            ("GEMM", "aten::mm", "gemm"),
            ("[8,2]", "aten::relu", "[8, 2]"),
            ("[ 8 ,  2 ]", "aten::relu", "[8, 2]"),
            ("torch.Size([8, 2])", "aten::relu", "[8, 2]"),
            ("(8, 2)", "aten::relu", "[8, 2]"),
            ("8x2", "aten::relu", "8, 2"),
            ("7.500 us", "aten::relu", "7.500 µs"),
            ("93.02%", "aten::mm", "93.02%"),
            ("aten::mm\\t93.02%", "aten::mm", "aten::mm"),
            ("at…lu", "aten::relu", "at"),
        ]:
            script = f"""type({RANKING}.querySelector('input'), '{words}');
            return [{NAMES}, texts('mark:not(.where)', {RANKING})[0]]"""
            self.assertEqual(self.see(script), [[name], marked], words)

    def test_says_where_it_matched_or_that_nothing_did(self):
        self.show(small_trace())
        find = f"type({RANKING}.querySelector('input'), '%s'); return texts('%s', {RANKING})"
        self.assertEqual(self.see(find % ("8x2", ".where")), ["found in its variants"])
        self.assertEqual(self.see(find % ("nope", "[role=status]")), ["Nothing matches “nope”."])
        self.assertEqual(self.see(find % ("", "[role=status]")), [""])
