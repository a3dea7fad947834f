"""flame_graph.py TUIPROF: uses the SVG flame graphs in Chromium, with real clicks and keys."""
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TUIPROF = os.path.abspath(sys.argv.pop(1))
HOSTILE = ["</title><script>window.ran=1</script>", "]]><image href=x onerror='window.ran=1'/>", '" onload="window.ran=1',
           "a (b) &amp `${window.ran=1}`"]
LONG = "ns::run<" + "std::pair<int, " * 50 + "int" + ">" * 51
PROFILE = ("main;parse;operator();parse;leaf_[i] 200000\nmain;parse 100000\nmain;draw;leaf_[i] 100000\n"
           f"main;draw;{LONG} 199000\nmain;small;tiny 1\nmain;small 999\n"
           + "".join(f"main;{name} 100000\n" for name in HOSTILE))


class Chromium:
    """Speaks the DevTools protocol on descriptors 3 and 4, so it opens no port."""

    def __init__(self, folder):
        flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
                 "--disable-component-update", "--disable-sync", "--remote-debugging-pipe", "--window-size=1500,700",
                 f"--user-data-dir={folder}/chromium"] + (["--no-sandbox"] if os.geteuid() == 0 else [])
        self.process = subprocess.Popen(["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", "chromium", *flags,
                                         "about:blank"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.unread, self.count, self.session, self.events, self.answer = b"", 0, {}, [], ""
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = {"sessionId": self.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]}
        for domain in ("Page", "Runtime", "Network"):
            self.call(f"{domain}.enable")

    def send(self, method, **params):
        self.count += 1
        self.process.stdin.write(json.dumps({"id": self.count, "method": method, "params": params, **self.session}).encode() + b"\0")
        self.process.stdin.flush()
        return self.count

    def receive(self):
        while b"\0" not in self.unread:
            more = self.process.stdout.read1()
            assert more, "Chromium has ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        self.events.append(message.get("method"))
        if message.get("method") == "Page.javascriptDialogOpening":
            self.send("Page.handleJavaScriptDialog", accept=True, promptText=self.answer)
        return message

    def call(self, method, **params):
        number = self.send(method, **params)
        while (message := self.receive()).get("id") != number:
            pass
        return message["result"]

    def open(self, url, scripts=True):
        self.call("Emulation.setScriptExecutionDisabled", value=not scripts)
        self.events.clear()
        self.call("Page.navigate", url=url)
        while "Page.loadEventFired" not in self.events:
            self.receive()

    def value(self, expression):
        result = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def mouse(self, element, *kinds):
        area = self.value(f"{element}.getBoundingClientRect().toJSON()")
        for kind in kinds:
            self.call("Input.dispatchMouseEvent", type=kind, x=area["x"] + area["width"] / 2, y=area["y"] + area["height"] / 2,
                      button="none" if kind == "mouseMoved" else "left", clickCount=1)

    def click(self, element):
        self.mouse(element, "mousePressed", "mouseReleased")

    def press(self, key):
        self.call("Input.dispatchKeyEvent", type="rawKeyDown", key=key)


def box(name):
    return f"[...document.querySelectorAll('title')].find(t => t.textContent.startsWith({json.dumps(name + ' (')})).parentNode"


def control(name):
    return f"document.getElementById('{name}')"


class FlameGraph(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = tempfile.mkdtemp()
        cls.addClassCleanup(shutil.rmtree, cls.folder, ignore_errors=True)
        Path(cls.folder, "before").write_text(PROFILE)
        Path(cls.folder, "after").write_text(PROFILE + "main;parse 1000000\n")
        for arguments in (["export", "-o", "one.svg", "before"], ["diff", "-o", "diff.svg", "before", "after"]):
            subprocess.run([TUIPROF, *arguments], cwd=cls.folder, check=True)
        cls.page = Chromium(cls.folder)

    @classmethod
    def tearDownClass(cls):
        cls.page.session = {}
        cls.page.send("Browser.close")
        cls.page.process.communicate()

    def setUp(self):
        self.page.open(f"file://{self.folder}/one.svg")

    def tearDown(self):
        self.assertIsNone(self.page.value("window.ran"))
        self.assertNotIn("Runtime.exceptionThrown", self.page.events)
        self.assertEqual(self.page.events.count("Network.requestWillBeSent"), 1)

    def width(self, name):
        return self.page.value(f"{box(name)}.querySelector('rect').getBoundingClientRect().width")

    def label(self, name):
        return self.page.value(f"{box(name)}.querySelector('text').textContent")

    def search(self, text):
        self.page.answer = text
        self.page.press("/")
        return self.page.value(f"{control('matched')}.textContent")

    def test_a_click_zooms_and_another_goes_back(self):
        whole, first, label = self.width("all"), self.width("draw"), self.label(LONG)
        self.page.click(box("draw"))
        self.assertEqual((self.width("draw"), self.width("main"), self.width("parse")), (whole, whole, 0))
        self.assertAlmostEqual(self.width(LONG) / whole, 199 / 299, 2)
        self.assertRegex(self.label(LONG), "^ns::run<std::pair.*…")
        self.page.click(control("unzoom"))
        self.assertAlmostEqual(self.width("draw"), first, 1)
        self.assertEqual(self.label(LONG), label)

    def test_zooming_shows_what_was_too_narrow(self):
        self.assertEqual(self.width("tiny"), 0)
        self.page.value(f"{box('small')}.dispatchEvent(new Event('click'))")
        self.assertGreater(self.width("tiny"), 1)
        self.page.press("Escape")
        self.assertEqual(self.width("tiny"), 0)

    def test_search_counts_a_sample_once(self):
        for text, share in [("parse", 30), ("leaf", 30), ("^(leaf|parse)$", 40), ("operator()", 20), ("(b", 10), ("inlined", 0)]:
            self.assertEqual(self.search(text), f"Matched: {share}.00%", text)
        self.search("draw")
        fill = f"getComputedStyle({box('draw')}.querySelector('rect')).fill"
        marked = self.page.value(fill)
        self.page.click(control("search"))
        self.assertNotEqual(self.page.value(fill), marked)

    def test_hovering_gives_the_name_and_marks_inlining(self):
        self.page.mouse(box("leaf"), "mouseMoved")
        self.assertEqual(self.page.value(f"{control('details')}.textContent"), "leaf (inlined, 10.00%, 100000)")
        self.assertEqual(self.page.value(f"getComputedStyle({box('leaf')}.querySelector('text')).fontStyle"), "italic")

    def test_names_stay_text(self):
        for name in HOSTILE:
            self.page.click(box(name))
            self.assertEqual(self.label(name), name)
            self.page.press("Escape")
            self.assertEqual(self.search(name), "Matched: 10.00%")
        self.assertEqual(self.page.value("document.querySelectorAll('script, image, parsererror, [onload]').length"), 1)

    def test_it_renders_without_scripts(self):
        self.page.open(f"file://{self.folder}/one.svg", scripts=False)
        self.assertAlmostEqual(self.width("parse") / self.width("all"), 0.3, 2)
        self.assertEqual((self.label("parse"), self.page.value(f"{control('search')}.textContent")), ("parse", ""))

    def test_a_diff_has_a_share_for_each_side(self):
        self.page.open(f"file://{self.folder}/diff.svg?s=parse")
        self.assertEqual(self.page.value(f"{control('matched')}.textContent"), "Matched: 30.00% before, 65.00% after")
        self.page.click(box("draw"))
        self.assertEqual(self.width("draw"), self.width("all"))


signal.alarm(300)
unittest.main()
