import io
import shutil
import socket
import subprocess
import sys

import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect, sync_playwright

from traffic_sign_classifier import Classifier
from traffic_sign_classifier.datasets.synthetic import drawn
from traffic_sign_classifier.web import app


def stop_sign(kind="PNG"):
    file = io.BytesIO()
    drawn.draw(14, 0, size=300, fill=0.4).save(file, kind)
    return file.getvalue()


@pytest.fixture(scope="module")
def client():
    return TestClient(app.create_app(Classifier.load()))


def test_the_endpoint_gives_what_predict_gives(client):
    response = client.post("/predict?top=2", files={"file": ("a.png", stop_sign())})
    expected = Classifier.load().predict(io.BytesIO(stop_sign()), top=2)
    assert response.json() == [expected.as_dict() | {"path": "a.png"}]
    assert expected.name == "Stop"


def test_bad_uploads(client):
    response = client.post("/predict", files=[("f", ("a", b"text")), ("f", ("b", stop_sign()))])
    assert response.status_code == 422
    assert "Cannot read a" in response.json()[0]["error"]
    assert response.json()[1]["class_id"] == 14
    assert client.post("/predict").status_code == 400
    too_large = {"file": bytes(app.MAX_UPLOAD_BYTES)}
    assert client.post("/predict", files=too_large).status_code == 413


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_the_page_in_a_browser():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address = f"http://127.0.0.1:{port}/"
    command = [sys.executable, "-m", "traffic_sign_classifier", "serve", "--port", str(port)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert any(address in line for line in server.stderr)
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(
                    executable_path=shutil.which("chromium")
                ).new_page()
                fetched = []
                page.on("request", lambda request: fetched.append(request.url))
                page.goto(address)
                upload = {"name": "<b>x.tif", "mimeType": "image/tiff", "buffer": stop_sign("TIFF")}
                page.set_input_files("input", upload)
                expect(page.locator("h2")).to_have_text("Stop")
                expect(page.locator(".file")).to_have_text("<b>x.tif")
                expect(page.locator(".box")).to_be_visible()
                expect(page.locator("progress")).to_have_count(5)
                page.evaluate(DROP_AND_PASTE, list(stop_sign()))
                expect(page.locator("h2")).to_have_text(["Stop"] * 3)
            assert all(url.startswith((address, "data:")) for url in fetched)
        finally:
            server.terminate()


DROP_AND_PASTE = """bytes => {
  const data = new DataTransfer();
  data.items.add(new File([new Uint8Array(bytes)], "sign.png"));
  document.dispatchEvent(new DragEvent("drop", {dataTransfer: data}));
  document.dispatchEvent(new ClipboardEvent("paste", {clipboardData: data}));
}"""
