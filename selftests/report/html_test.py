#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The HTML report, used in Chromium as a reader would use it."""

import atexit
import functools
import html.parser
import json
import re
import shutil

import tap
from inlining import inlining, through_inlined_code
from large import whole_system
from recording import Recording
from scenes import HOSTILE, freeze, hostile, memory, run, save, scratch, text, work

LABELS, ROW = 170, 20


@functools.cache
def chromium():
    try:
        from selenium import webdriver
        from selenium.webdriver.chrome.service import Service
    except ImportError:
        raise tap.Skip("no selenium: run make report-readers")
    if not shutil.which("chromedriver"):
        raise tap.Skip("no chromedriver: run make report-readers")
    options = webdriver.ChromeOptions()
    for flag in ["headless", "no-sandbox", "disable-gpu", "disable-dev-shm-usage",
                 "window-size=1400,1000", "host-resolver-rules=MAP * ~NOTFOUND"]:
        options.add_argument(f"--{flag}")
    driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    atexit.register(driver.quit)
    return driver


class Page:
    def __init__(self, scene, *options, **settings):
        self.path = scratch() / "report.html"
        self.driver = chromium()
        run(scene, "-o", self.path, *options, **settings)
        self.driver.get(self.path.as_uri())

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        assert self.driver.get_log("browser") == []

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def one(self, selector, label=None):
        return next(node for node in self.all(selector) if label in (None, node.text))

    def press(self, *keys, shift=False):
        """Keys such as ARROW_UP go by their names."""
        from selenium.webdriver import ActionChains, Keys
        actions = ActionChains(self.driver)
        if shift:
            actions.key_down(Keys.SHIFT)
        actions.send_keys(*(getattr(Keys, key, key) for key in keys)).key_up(Keys.SHIFT).perform()

    def tab_to(self, name):
        for _ in range(200):
            if self.driver.switch_to.active_element.get_attribute("id") == name:
                return
            self.press("TAB")
        raise AssertionError(f"Tab does not reach {name}")

    def frames(self):
        return self.driver.execute_script(
            "return [...document.querySelectorAll('#flame div')].map(div => div.textContent)")

    def share(self, name):
        return self.one("#flame div", name).size["width"] / self.one("#flame").size["width"]

    def point(self, fraction, y, actions=None):
        """Moves to a fraction of the timeline's span; the names lie to the left of 0."""
        from selenium.webdriver import ActionChains
        canvas = self.one("#timeline")
        width, height = canvas.size["width"], canvas.size["height"]
        return (actions or ActionChains(self.driver)).move_to_element_with_offset(
            canvas, round(LABELS + fraction * (width - LABELS) - width / 2), y - height // 2)


def test_markup_holds_no_name_and_no_address():
    class Parser(html.parser.HTMLParser):
        def __init__(self, page):
            super().__init__()
            self.tags = []
            self.feed(page)

        def handle_starttag(self, tag, attributes):
            assert not {"src", "href"} & dict(attributes).keys()
            self.tags += [tag] if tag != "script" else []

    page = text(hostile(), "--format", "html")
    assert Parser(page).tags == Parser(text(freeze(), "--format", "html")).tags
    data = re.search(r'id="profile-0">([^<]*)</script>', page)[1]
    assert [thread["name"] for thread in json.loads(data)["threads"]] == list(HOSTILE.values())


def test_flame_graph_weighs_zooms_and_searches():
    with Page(freeze()) as page:
        assert page.frames()[0] == "all: 691.0 ms"
        assert abs(page.share("load") - 300 / 691) < 0.005
        colours = {page.one("#flame div", name).value_of_css_property("background-color")
                   for name in ("[lock]", "[io]", "[poll]")}
        assert len(colours) == 3
        page.one("#search").send_keys("FSYNC")
        assert page.one("#matched").text == "42.0% match: 290.0 ms"
        assert [node.text for node in page.all(".match")] == ["fsync"]
        page.one("#flame div", "load").click()
        assert page.share("load") > 0.99 and "store" not in page.frames()
        page.one("#reset").click()
        page.one("#tabs button", "cpu-clock").click()
        assert page.frames()[0] == "all: 51.0 ms" and "[incomplete]" in page.frames()


def test_flame_graph_options():
    with Page(freeze(), "-e", "context-switches") as page:
        page.one("#kernel").click()
        assert "schedule" not in page.frames()
        page.one("#legend button", "io").click()
        assert page.frames()[0] == "all: 350.0 ms"
        page.one("#invert").click()
        assert page.one("#flame div", "[lock]").location["y"] < page.one(
            "#flame div", "load").location["y"]
    with Page(memory()) as page:
        assert page.frames()[0] == "all: 10 pages, 40 KiB"
        page.one("#group option", "mapping").click()
        assert abs(page.share("[heap]") - 0.3) < 0.005
        page.one("#tabs button", "fault-time").click()
        assert abs(page.share("[major]") - 40 / 43.5) < 0.005


def test_longest_wait_tells_who_held_it_up():
    with Page(freeze(), "--tid", "ui") as page:
        story = page.one("#detail").text
        for part in ["ui (10): lock for 300.0 ms", "Woken by store (11)", "unlock",
                     "store was itself blocked: io, 280.0 ms in 1 wait", "fsync"]:
            assert part in story, story
        page.one("#detail button", "Select this time").click()
        assert page.frames()[0] == "all: 300.0 ms"


def test_timeline_chooses_waits_threads_and_time():
    with Page(freeze()) as page:
        page.point(0.95, ROW // 2).click().perform()
        assert "poll for 50.0 ms" in page.one("#detail").text
        page.point(0.5, ROW + 6).perform()
        assert page.one("#tooltip").text.startswith("frame 7\n300.0 ms")
        page.point(0.6, 5, page.point(0.4, 5).click_and_hold()).release().perform()
        assert abs(float(page.frames()[0].split()[1]) - 200) < 4
        page.one("#reset").click()
        page.point(-0.05, ROW // 2).click().perform()
        assert page.frames()[0] == "all: 401.0 ms"
        page.one("#thread-search").send_keys("sto")
        assert page.frames()[0] == "all: 290.0 ms"


def test_hostile_names_stay_text():
    with Page(hostile(), "-e", "context-switches") as page:
        assert set(HOSTILE.values()) <= set(page.frames())
        for button in page.all("#longest button"):
            button.click()
        assert not page.all("img")


def test_recording_with_no_samples():
    with Page(Recording()) as page:
        assert "No samples" in page.one("#flame").text


def test_lines_and_inlined_functions():
    with Page(through_inlined_code(inlining()), "--symfs", inlining().path.parent, "--inline",
              "--lines") as page:
        assert page.frames()[-4:] == ["outer source.c:15", "step source.c:11 (inlined)",
                                      "inner source.c:7 (inlined)", "work source.c:4"]


def test_summary_comes_first_and_leads_to_its_wait():
    with Page(freeze()) as page:
        assert page.one("#findings li").text.startswith("Stall: at 0.100 s, ui (10) waited 300.0")
        page.all("#longest button")[1].click()
        assert page.one("#detail h3").text.startswith("store")
        page.one("#findings button").click()
        assert page.one("#detail h3").text == "ui (10): lock for 300.0 ms"
        assert page.all("#longest button")[-1].text.endswith("idle · ui (10)")
        page.one("#idle").click()
        assert page.frames()[0] == "all: 641.0 ms"


def test_keyboard_alone():
    with Page(freeze()) as page:
        page.tab_to("timeline")
        page.press("ARROW_DOWN", "ENTER")
        assert page.frames()[0] == "all: 290.0 ms"
        page.press("ENTER", "ARROW_UP", "n", "n")
        assert "poll for 50.0 ms" in page.one("#detail").text
        page.press("p")
        page.press(*["ARROW_RIGHT"] * 10, shift=True)
        assert "0.100 s to 0.200 s" in page.one("#scope").text
        page.press("ESCAPE", "+")
        assert "(250.0 ms)" in page.one("#scope").text
        page.press("-")
        page.tab_to("flame")
        page.press("ARROW_DOWN", "ARROW_RIGHT", "ARROW_DOWN", "ENTER")
        assert page.share("save") > 0.99 and "load" not in page.frames()
        assert page.one("#flame-status").text.startswith("save · 290.0 ms")


def test_view_is_in_the_address():
    def view(page):
        return (page.frames(), page.one("#detail").text, page.one("#scope").text,
                page.one("#calls").text, page.one("#search").get_attribute("value"))

    with Page(freeze()) as page:
        views = [view(page)]
        for step in (lambda: page.all("#longest button")[1].click(),
                     lambda: page.one("#detail button", "Select this time").click(),
                     lambda: page.one("#kernel").click(),
                     lambda: page.one("#flame div", "fsync").click(),
                     lambda: page.one("#search").send_keys("a&b=#c")):
            step()
            views.append(view(page))
            assert views[-1] != views[-2]
        link = page.driver.current_url
        page.driver.refresh()
        for expected in views[:0:-1]:
            assert view(page) == expected
            page.driver.back()
        assert view(page) == views[0]
        for address, expected in ((link, views[-1]), (link[:link.index("#")] + "#range=[1&wait=[99]"
                                                      "&zoom=7&window=[2,1]&tab=%22%22", views[0])):
            page.driver.get("about:blank")
            page.driver.get(address)
            assert view(page) == expected


def test_process_folds_into_one_row():
    with Page(freeze()) as page:
        height = page.one("#timeline").size["height"]
        page.one("#fold").click()
        assert page.one("#timeline").size["height"] == height - ROW
        page.point(-0.05, ROW // 2).click().perform()
        assert page.one("#scope").text.startswith("2 threads")
        assert "threads=" in page.driver.current_url
        page.press("f")
        assert page.one("#timeline").size["height"] == height


def test_narrow_window():
    with Page(hostile()) as page:
        page.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": 360, "height": 640, "deviceScaleFactor": 1, "mobile": False})
        try:
            page.driver.refresh()
            page.all("#flame div")[2].click()
            assert page.driver.execute_script("return document.documentElement.scrollWidth") <= 360
            assert page.one("#timeline").size["width"] > 280
        finally:
            page.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_callers_and_callees():
    with Page(work({"draw;text": 30, "draw;text;glyph": 20, "menu;text;text": 10})) as page:
        page.one("#flame div", "glyph").click()
        page.one("#calls button", "text").click()
        assert page.one("#calls").text.splitlines() == [
            "text: total 60.0 ms, self 40.0 ms", "total self caller", "50.0 ms 30.0 ms draw",
            "10.0 ms 10.0 ms text", "10.0 ms - menu", "total self callee", "20.0 ms 20.0 ms glyph",
            "10.0 ms 10.0 ms text"]


def test_differential_flame_graph():
    first = work({"same": 2000, "slower": 1000, "gone": 500})
    second = save(work({"same": 2010, "slower": 1500}))
    with Page(first, second, "--scale", "1", command=["diff"]) as page:
        def colour(name):
            text = page.one("#flame div", name).value_of_css_property("background-color")
            red, _, blue = map(int, re.findall(r"\d+", text)[:3])
            return "red" if red > blue + 30 else "blue" if blue > red + 30 else "grey"

        assert [colour(name) for name in ("same", "slower", "gone")] == ["grey", "red", "blue"]
        assert "slower: +500.0 ms (+50.0%)" in page.one("#findings").text
        page.tab_to("flame")
        page.press("ARROW_DOWN", "ARROW_DOWN", "ARROW_RIGHT")
        assert page.one("#flame-status").text == "slower · from 1000.0 ms to 1500.0 ms · +50.0%"


def test_whole_system_fits_a_bug_report_with_every_nanosecond():
    scene, sums = whole_system(223000)
    with Page(scene) as page:
        print(f"# {page.path.stat().st_size} bytes")
        assert page.path.stat().st_size < 5_000_000
        assert page.driver.execute_script("""
            const intervals = profile.threads.flatMap(thread => thread.intervals);
            const time = intervals.reduce((sum, {start, ready}) => sum + ready - start, 0);
            return [intervals.length, time, profile.views[0].samples.length]""") == sums


tap.main()
