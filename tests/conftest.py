import os
import shutil
import socket
import threading
from importlib.util import find_spec
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from traffic_sign_classifier import Classifier, Detector, load_config, train
from traffic_sign_classifier.cli import main
from traffic_sign_classifier.datasets.synthetic import drawn
from traffic_sign_classifier.web.server import create_server

CAN_TRAIN = find_spec("tensorflow") is not None
if CAN_TRAIN:  # tests import TensorFlow too, and this sets what it reads as it loads
    import traffic_sign_classifier.training  # noqa: F401
collect_ignore = [] if CAN_TRAIN else ["training"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def sealed_off(tmp_path_factory):
    """No test reads the user's settings or cache, or reaches beyond this machine."""
    os.environ.pop("TF_CONFIG", None)
    os.environ["TRAFFIC_SIGNS_CONFIGS"] = str(Path(__file__).with_name("configs.yml"))
    os.environ["TRAFFIC_SIGNS_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["TRAFFIC_SIGNS_DATA_URL"] = "not-an-address"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def drawings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drawings")
    drawn.write_dataset(folder, train=32, test=10)
    return folder


@pytest.fixture(scope="session")
def can_train():
    if not CAN_TRAIN:
        pytest.skip("needs TensorFlow")


@pytest.fixture(scope="session")
def run(can_train, drawings, tmp_path_factory):
    """One finished run, shared by the tests that only read it."""
    return train(load_config(data_dir=drawings, model_dir=tmp_path_factory.mktemp("run")))


@pytest.fixture(scope="session")
def shipped():
    return Classifier.load()


@pytest.fixture(scope="session")
def detector():
    return Detector.load()


@pytest.fixture
def format1():
    """A finished run and an interrupted one, with their data, as release 0.1.0 left them."""
    shutil.copytree(Path(__file__).with_name("format1"), ".", dirs_exist_ok=True)
    return Path("models/default-8caa3609"), Path("models/default-c1cec8d9")


@pytest.fixture
def cli():
    def invoke(*arguments):
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)

    return invoke


@pytest.fixture
def server():
    """The real server, on a free port of this machine."""
    server = create_server(None)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server.address = listener.getsockname()
        server.thread = threading.Thread(target=server.run, args=[[listener]])
        server.thread.start()
        yield server
        server.should_exit = True
        server.thread.join()
