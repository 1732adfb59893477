"""The base of the tests that open a page. Each class shares one browser."""

from browser import Browser, needs_browser
from kit import EXAMPLE, ROOT, TracerTest, small_trace


class PageTest(TracerTest):
    def page(self, trace, *words, command="triage", code=0):
        self.text(trace, *words, "-o", "page.html", command=command, code=code)
        return self.folder / "page.html"


@needs_browser
class BrowserTest(PageTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def show(self, trace, *words, width=1280, **options):
        self.browser.open(self.page(trace, *words, **options), width=width)

    def see(self, script):
        return self.browser.run(script)

    def every_page(self):
        """Opens the page of each command in turn, and yields its name."""
        counters, aie = ROOT / "examples/counters", ROOT / "examples/aie"
        for command, *words in [
            ("triage", EXAMPLE),
            ("analyze", EXAMPLE, "--by", "category"),
            ("analyze", EXAMPLE, "--op", "fused_moe"),
            ("ticket", EXAMPLE, "--op", "aten::mm"),
            ("host", EXAMPLE),
            ("memory", ROOT / "examples/memory/leak.json.gz"),
            ("query", EXAMPLE, "--sql", "SELECT * FROM work"),
            ("diff", EXAMPLE, self.save(small_trace())),
            ("ranks", ROOT / "examples/gloo"),
            ("counters", counters / "basic.txt", counters / "stalls.txt"),
            ("aie", aie / "trace.txt", "--mlir", aie / "design.mlir"),
        ]:
            page = self.folder / "page.html"
            page.write_bytes(self.run_tracer(command, *words, "--format", "html").stdout)
            self.browser.open(page)
            yield command
