"""The page and the report, in a real browser."""

import csv
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from streets import street, write_clip

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
expect.set_options(timeout=30_000)

PHOTO = street([(14, 100, 100, 60), (2, 400, 100, 60)])
FITS = "document.documentElement.scrollWidth <= innerWidth"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, server):
    page = browser.new_page(viewport={"width": 375, "height": 700}, color_scheme="dark")
    address, fetched = "http://{}:{}/".format(*server.address), []
    page.on("request", lambda request: fetched.append(request.url))
    page.clock.install()
    page.goto(address)
    yield page
    page.close()
    assert all(url.startswith((address, "data:", "blob:")) for url in fetched)


def test_the_sample_by_keyboard_on_a_phone_in_the_dark(page):
    expect(page.locator("summary")).to_contain_text("the shipped model. It knows 172 signs")
    expect(page.locator("#limits")).to_contain_text("512 MB a file, and 10 minutes")
    for key in "Tab", "Tab", "Tab", "Enter":
        page.keyboard.press(key)
    expect(page.locator("#count")).to_have_text("1 read")
    expect(page.get_by_role("button", name="Stop")).to_contain_text("206")
    assert page.locator(".box").count() == page.locator(".sign").count() > 2
    assert page.evaluate("[...document.images].every(image => image.alt)")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 24, 30)"
    assert page.evaluate(FITS)


def test_a_dropped_folder_keeps_its_order_and_shows_its_failures(page):
    Path("drive/inner").mkdir(parents=True)
    for name in "2.tif", "10.png", "inner/=&amp;.png":
        PHOTO.save(f"drive/{name}")
    Path("drive/3.jpg").touch()
    Path("drive/4.png").write_bytes(Path("drive/10.png").read_bytes()[:900])
    session, data = page.context.new_cdp_session(page), {"files": [str(Path("drive").resolve())]}
    for kind in "dragEnter", "dragOver", "drop":
        event = {
            "type": kind,
            "x": 100,
            "y": 200,
            "data": data | {"items": [], "dragOperationsMask": 1},
        }
        session.send("Input.dispatchDragEvent", event)
    expect(page.locator("#count")).to_have_text("3 read, 2 failed")
    names = ["2.tif", "3.jpg", "4.png", "10.png", "inner/=&amp;.png"]
    expect(page.locator("h2")).to_have_text([f"drive/{name}" for name in names])
    page.locator("article").last.scroll_into_view_if_needed()
    expect(page.locator("#failures li")).to_contain_text(["is empty", "cut short"])
    expect(page.locator("#failures")).to_be_in_viewport()
    with page.expect_download() as download:
        page.click("#download")
    rows = list(csv.DictReader(Path(download.value.path()).read_text().splitlines()))
    assert [row["code"] for row in rows] == ["206", "274-50"] * 3


def test_a_pasted_picture_is_read(page):
    PHOTO.save("a.png")
    paste = """bytes => {
      const clipboardData = new DataTransfer();
      clipboardData.items.add(new File([new Uint8Array(bytes)], "sign.png"));
      document.dispatchEvent(new ClipboardEvent("paste", {clipboardData}));
    }"""
    page.evaluate(paste, list(Path("a.png").read_bytes()))
    expect(page.locator(".name")).to_have_text(["Stop", "Speed limit (50km/h)"])


def test_a_click_on_a_videos_sign_goes_to_its_moment(page):
    frames = [street()] * 20 + [street([(14, 100, 100, side)]) for side in range(50, 70, 2)]
    page.set_input_files("input", write_clip("a.webm", frames))
    expect(page.locator("#count")).to_have_text("1 read")
    expect(page.locator(".facts")).to_contain_text("0:01.0 to 0:01.")
    page.click(".sign")
    expect(page.locator(".box")).to_be_visible()
    assert 1.2 < page.evaluate("document.querySelector('video').currentTime") < 1.5


@pytest.mark.parametrize("message", ["cannot be reached", "not answering"])
def test_a_stopped_or_silent_server_can_be_tried_again(page, message):
    PHOTO.save("a.png")
    page.route("**/detect*", lambda route: route.abort() if "reached" in message else None)
    page.set_input_files("input", ["a.png", "a.png"])
    if "answering" in message:
        expect(page.locator("#count")).to_have_text("1 of 2")
        page.clock.fast_forward(31_000)
    expect(page.locator("#failures li")).to_contain_text([message] * 2)
    page.unroute_all(behavior="ignoreErrors")
    page.click("#retry")
    expect(page.locator("#count")).to_have_text("2 read")


def test_the_report_fits_a_phone(page, cli, drawings):
    shutil.copytree(drawings, "data")
    shutil.copy("data/test/17/32.png", "data/test/14/" + "long" * 30 + ".png")
    page.goto("about:blank")
    page.set_content(Path(cli("report").stdout.strip()).read_text())
    assert page.evaluate(FITS)
    heights = page.evaluate(
        "[...document.querySelectorAll('svg text')].map(t => t.getBoundingClientRect().height)"
    )
    assert min(heights) >= 9
