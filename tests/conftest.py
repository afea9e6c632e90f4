import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from traffic_sign_classifier import load_config, train
from traffic_sign_classifier.cli import main
from traffic_sign_classifier.datasets.synthetic import drawn

# Tests import TensorFlow too, so this must come first: it sets what TensorFlow reads as it loads.
import traffic_sign_classifier.training  # noqa: F401  # isort: skip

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
def run(drawings, tmp_path_factory):
    """One finished run, shared by the tests that only read it."""
    return train(load_config(data_dir=drawings, model_dir=tmp_path_factory.mktemp("run")))


@pytest.fixture
def cli():
    def invoke(*arguments):
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)

    return invoke
