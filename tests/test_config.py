import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from traffic_sign_classifier import UserError, load_config
from traffic_sign_classifier.config import parse_assignment
from traffic_sign_classifier.runs import Run


def own(text, encoding="utf-8"):
    Path("own.yml").write_bytes(text.encode(encoding))
    return "own.yml"


def test_preset_then_file_then_flags():
    file = own("preset: fast\nseed: 3\nbatch_size: 8\nmodel: {stem_channels: 4}")
    config = load_config(file, seed=4)
    assert (config.epochs, config.batch_size, config.seed) == (1, 8, 4)
    assert (config.model.growth, config.model.stem_channels, config.model.trim) == (8, 4, 2)
    assert config.overrides == ["preset fast", "seed=4", "batch_size=8", "model.stem_channels=4"]


def test_flags_beat_a_copy_of_the_whole_file():
    copy = own(Path(__file__).with_name("configs.yml").read_text())
    assert load_config(copy, epochs=3).epochs == 3
    assert load_config(copy, preset="fast").model.growth == 8


def test_a_file_with_presets_of_its_own_still_beats_the_preset():
    file = own("epochs: 7\npresets: {mine: {epochs: 2, seed: 5}}")
    assert (load_config(file, preset="mine").epochs, load_config(file, preset="mine").seed) == (
        7,
        5,
    )
    assert load_config(file, preset="fast").epochs == 7


def test_every_setting_newer_than_format_1_has_a_value_for_old_runs(format1):
    assert Run(format1[0]).settings.keys() >= load_config().recipe().keys()


def test_settings_as_people_type_them():
    config = load_config(own("preset: none\nmodel:\n  # growth: 4\ndata_dir: ~/2024\nmodel_dir: 7"))
    assert (config.preset, config.model.growth) == (None, 16)
    assert (config.data_dir, config.model_dir, config.init_from) == (
        Path.home() / "2024",
        Path("7"),
        None,
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_yaml_saved_on_windows(encoding):
    config = load_config(own("# größer\r\nLearning-Rate: 1e-4\r\n\r\nepochs: 010\r\n", encoding))
    assert (config.learning_rate, config.epochs) == (1e-4, 10)


@given(st.floats(1e-12, 1e3), st.sampled_from(["{!r}", "{:.17e}", "{:.17E}"]))
def test_any_spelling_of_a_number_is_that_number(value, spelling):
    assert parse_assignment("learning_rate=" + spelling.format(value)) == ("learning_rate", value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("epoch: 3", "unknown setting 'epoch'. Did you mean 'epochs'"),
        ("growth: 3", "Did you mean 'model.growth'"),
        ("epochs: many", "epochs should be a valid number"),
        ("epochs: true", "epochs should be a valid number"),
        ("learning_rate: .nan", "learning_rate should be"),
        ("model: {blocks: [2, 0]}", "model.blocks should be greater"),
        ("model: {trim: 20}", "trim must be at most 7"),
        ("preset: fats", "Did you mean 'fast'"),
        ("seed: 1\nseed: 2", "'seed' is set twice"),
        ("model:\n\tgrowth: 2", "line 2"),
        ("epochs:3", "space after the colon"),
        ("a: &a [1]\nb: *a", "aliases"),
        pytest.param("a: " + "[" * 5000, "own.yml", id="deep"),
        pytest.param("#" * 200_000, "limit", id="long"),
    ],
)
def test_bad_settings_are_named(text, message):
    with pytest.raises(UserError, match=message):
        load_config(own(text))


def test_bad_settings_are_refused_before_tensorflow_loads():
    command = [sys.executable, "-X", "importtime", "-m", "traffic_sign_classifier", "train"]
    result = subprocess.run([*command, "--set", "sede=1"], capture_output=True, text=True)
    assert result.returncode == 1
    assert "Did you mean 'seed'" in result.stderr
    assert "tensorflow" not in result.stderr


def test_small_data_get_enough_steps_unless_epochs_are_asked_for():
    assert load_config(min_steps=900).total_steps(64) == 900
    Path("base.yml").write_text("min_steps: 900")
    assert load_config("base.yml", epochs=2).total_steps(64) == 4


def test_paths_logging_and_precision_are_no_part_of_the_recipe():
    recipe = load_config().recipe()
    assert recipe == load_config(data_dir="x", precision="float32", checkpoint_seconds=1).recipe()
    assert recipe != load_config(seed=1).recipe()


@pytest.mark.parametrize("preset", [None, "fast", "best", "paper", "demo"])
def test_what_a_command_meant_in_format_1_is_known(monkeypatch, preset):
    """After a change of a default, this fails until CHANGED_SETTINGS has it."""
    monkeypatch.delenv("TRAFFIC_SIGNS_CONFIGS")
    then = load_config(Path(__file__).parent / "format1/configs-0.1.0.yml", preset=preset)
    assert load_config(preset=preset).in_format_1().recipe() == then.recipe()


def test_a_chosen_value_is_not_taken_for_a_changed_default():
    assert load_config(augment={"tight": 0.15}).in_format_1().augment.tight == 0.15
