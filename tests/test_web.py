import io
import json
import socket
from contextlib import suppress
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from streets import street, write_clip

from traffic_sign_classifier import Classifier
from traffic_sign_classifier.datasets.synthetic import drawn
from traffic_sign_classifier.web import app


def stop_sign(kind="PNG"):
    file = io.BytesIO()
    drawn.draw(14, 0, size=300, fill=0.4).save(file, kind)
    return file.getvalue()


@pytest.fixture(scope="module")
def client():
    return TestClient(app.create_app())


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


@pytest.mark.parametrize("size", [(1, 1000), (3000, 1)])
def test_a_sliver_has_a_preview(client, size):
    street(size=size).save("a.png")
    files = {"file": Path("a.png").read_bytes()}
    assert client.post("/predict?preview=true", files=files).json()[0]["size"] == list(size)
    assert client.post("/detect?stream=true", files=files).json()["size"] == list(size)


def test_detect_gives_what_the_command_gives(client, cli):
    frame = street([(14, 100, 100, 60), (2, 400, 100, 60)])
    frame.save("a.png")
    write_clip("b.mp4", [frame] * 6)
    files = [("file", (name, Path(name).read_bytes())) for name in ("a.png", "b.mp4")]
    expected = json.loads(cli("detect", "a.png", "b.mp4", "--format", "json").stdout)
    assert client.post("/detect", files=files).json() == expected
    assert len(expected) == 4


def test_a_video_over_the_limit_is_refused(client):
    write_clip("long.mp4", [street(size=(64, 64))] * 3, times=[0, 300, 601])
    response = client.post("/detect", files={"file": ("long.mp4", Path("long.mp4").read_bytes())})
    assert (response.status_code, response.json()[0]["error"][-19:]) == (422, "limit of 10 minutes")


HALF_AN_UPLOAD = (
    b"POST /predict HTTP/1.1\r\nHost: x\r\nContent-Length: 9999\r\n"
    b"Content-Type: multipart/form-data; boundary=x\r\n\r\n--x\r\n"
)


@pytest.mark.parametrize("sent", [b"", HALF_AN_UPLOAD[:30], HALF_AN_UPLOAD])
def test_a_stalled_upload_is_dropped_without_a_traceback(caplog, monkeypatch, server, sent):
    monkeypatch.setattr("traffic_sign_classifier.web.server.STALL_SECONDS", 0.2)
    with socket.create_connection(server.address, timeout=20) as client:
        client.sendall(sent)
        with suppress(ConnectionResetError):
            assert client.recv(1) == b""
    server.should_exit = True
    server.thread.join()
    assert [record for record in caplog.records if record.exc_info] == []
