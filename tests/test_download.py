import hashlib
import socket
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from traffic_sign_classifier.datasets import download


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    folder = tmp_path / "mirror"
    folder.mkdir()
    for name in download.ARCHIVES:
        (folder / name).write_text(name)
        monkeypatch.setitem(download.ARCHIVES, name, hashlib.sha256(name.encode()).hexdigest())
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)
    ) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("TRAFFIC_SIGNS_DATA_URL", f"http://127.0.0.1:{server.server_port}")
        yield folder
        server.shutdown()


def fetched():
    return sorted(path.name for path in Path("data").glob("*.zip"))


def test_download(cli, mirror):
    assert cli("download").exit_code == 0
    assert fetched() == sorted(download.ARCHIVES)


def test_a_cut_download_leaves_no_half_data_set(cli, mirror):
    (mirror / "GTSRB_Final_Training_Images.zip").write_text("GTSRB")
    assert "checksum differs" in cli("download").stderr
    assert fetched() == []


def test_a_file_that_is_there_is_never_overwritten(cli, mirror):
    mine = Path("data/GTSRB_Final_Test_GT.zip")
    mine.parent.mkdir()
    mine.write_text("mine")
    assert "not the published archive" in cli("download").stderr
    assert mine.read_text() == "mine"


def test_train_fetches_into_the_default_folder_only(can_train, cli, mirror):
    assert "dta: no such data folder" in cli("train", "--data-dir", "dta").stderr
    assert fetched() == []
    cli("train")
    assert fetched() == sorted(download.ARCHIVES)


def test_with_no_network_it_gives_three_ways_on(can_train, cli, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("TRAFFIC_SIGNS_DATA_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        result = cli("train")
    assert result.exit_code == 1
    assert all(way in result.stderr for way in ("- put ", "try again", "traffic-signs demo"))
