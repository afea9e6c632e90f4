import inspect
import json
import os
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import tensorflow as tf
import yaml
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from traffic_sign_classifier import Classifier, UserError, load_config, load_dataset, runs, train
from traffic_sign_classifier.config import PACKAGED_CONFIGS
from traffic_sign_classifier.datasets.material import Material
from traffic_sign_classifier.datasets.synthetic import drawn
from traffic_sign_classifier.evaluation.crops import score
from traffic_sign_classifier.progress import log_to_stderr
from traffic_sign_classifier.training import hooks
from traffic_sign_classifier.training.checkpoints import newest_whole
from traffic_sign_classifier.training.classifier import classifier_job
from traffic_sign_classifier.training.classifier.input_fn import evaluation_batches
from traffic_sign_classifier.training.densenet import DenseNet
from traffic_sign_classifier.training.loop import choose_dtype, fit
from traffic_sign_classifier.training.optimizers import orthogonalise
from traffic_sign_classifier.training.processor import has_bfloat16
from traffic_sign_classifier.workflows.evaluate import data_for


def job_for(data_dir, folder="run", parent=None, **settings):
    config = load_config(**settings)
    dataset = load_dataset(data_dir, image_size=config.model.image_size, fraction=0.35)
    Path(folder).mkdir(exist_ok=True)
    return classifier_job(Material.gather(config, dataset), runs.Run(Path(folder)), parent)


def weights(folder):
    reader = tf.train.load_checkpoint(str(Path(folder, "checkpoints")))
    return {name: reader.get_tensor(name) for name in reader.get_variable_to_shape_map()}


def test_it_learns(run):
    assert run.result["scores"]["test"]["accuracy"] > 0.85


def test_onnx_the_saved_model_and_the_estimator_agree(run, drawings):
    split = data_for(run)[0].valid
    estimator = job_for(drawings, run.folder).estimator()
    expected = [row["logits"] for row in estimator.predict(lambda: evaluation_batches(split))]
    assert np.allclose(Classifier.load(run.folder).network(split.images()), expected, atol=1e-3)
    saved = tf.saved_model.load(str(run.folder / "saved_model")).signatures["serving_default"]
    assert np.allclose(saved(images=tf.constant(split.images()))["logits"], expected, atol=1e-3)


def test_validation_covers_the_whole_split(run):
    scores = run.result["scores"]["valid"]
    assert scores["images"] == 169  # one batch and a short one
    last = run.history.curve("valid_accuracy")[run.result["steps"]]
    assert last == pytest.approx(scores["accuracy"], abs=1e-5)


def test_validation_is_not_cut_short_at_a_hundred_batches(drawings):
    seen = []

    def batches():
        for _ in range(105):
            seen.append(1)
            yield np.zeros((1, 28, 28, 3), np.uint8), [0]

    kinds = tf.TensorSpec([1, 28, 28, 3], tf.uint8), tf.TensorSpec([1], tf.int64)
    job = job_for(drawings, epochs=1)
    fit(
        replace(
            job,
            validation_input=lambda: tf.data.Dataset.from_generator(
                batches, output_signature=kinds
            ),
        )
    )
    assert len(seen) == 105


def test_batch_norm_statistics_move(run):
    means = [value for name, value in weights(run.folder).items() if "moving_mean" in name]
    assert len(means) == 6
    assert all(np.abs(mean).max() > 0.01 for mean in means)


def test_tensorboard_gets_everything_but_the_pixels(run):
    events = EventAccumulator(str(run.folder / "checkpoints")).Reload()
    assert {"loss", "learning_rate"} <= set(events.Tags()["scalars"])
    assert any("augmented" in tag for tag in events.Tags()["images"])
    assert "densenet/block2/layer1/conv/kernel_1" in events.Tags()["histograms"]
    assert any(node.name.startswith("densenet/transition1/") for node in events.Graph().node)
    assert events.Graph().ByteSize() < data_for(run)[0].train.images().nbytes


def test_the_paper_preset_is_the_papers_network(monkeypatch):
    monkeypatch.setenv("TRAFFIC_SIGNS_CONFIGS", str(PACKAGED_CONFIGS))
    shape = load_config(preset="paper").model
    with tf.Graph().as_default():
        features = DenseNet(shape, training=False).features(tf.zeros([1, 32, 32, 3]))
        assert len(tf.compat.v1.trainable_variables(".*kernel")) + 1 == 201
    assert features.shape == [1, 1, 1, 1440]


def test_muon_steps_are_orthogonal():
    matrix = np.random.default_rng(0).normal(size=(90, 8)) * np.geomspace(1, 10, 8)
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    assert np.allclose(orthogonalise(tf.constant(matrix)), left @ right, atol=1e-3)
    assert np.allclose(orthogonalise(tf.constant(matrix.T)), (left @ right).T, atol=1e-3)


def test_a_stopped_run_resumes_to_the_same_weights(drawings, monkeypatch):
    settings = {"epochs": 2, "optimizer": "adam", "model": {"layer": "bottleneck", "dropout": 0.2}}
    fit(job_for(drawings, "unbroken", **settings))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(hooks.StopOnSignal, "requested", True)
        fit(job_for(drawings, **settings))
    assert weights("run")["global_step"] == 1
    fit(job_for(drawings, **settings))
    np.testing.assert_equal(weights("run"), weights("unbroken"))
    losses = list(runs.Run(Path("run")).history.curve("loss").values())
    assert len(losses) == 16
    assert np.mean(losses[-4:]) < np.mean(losses[:4])


@pytest.mark.parametrize("optimizer", ["muon", "adam"])
def test_a_nan_is_never_saved(drawings, optimizer):
    job = job_for(drawings, learning_rate=1e30, checkpoint_seconds=1e-9, optimizer=optimizer)
    with pytest.raises(UserError, match="NaN"):
        fit(job)
    assert all(np.isfinite(value).all() for value in weights("run").values())


def test_slow_saves_do_not_crowd_out_the_steps(drawings, monkeypatch):
    steps, saves = [], []
    clock = SimpleNamespace(time=lambda: 10 * len(steps) + 1000 * len(saves))
    monkeypatch.setattr(inspect.getmodule(tf.estimator.SecondOrStepTimer), "time", clock)
    monkeypatch.setattr(hooks.Progress, "after_run", lambda *_: steps.append(None))
    monkeypatch.setattr(hooks.FiniteWeights, "before_save", lambda _, __, step: saves.append(step))
    fit(job_for(drawings, epochs=2, checkpoint_seconds=55))
    assert saves == [0, 6, 12, 16]


def test_a_full_disk_is_named_and_the_checkpoint_kept(drawings, monkeypatch):
    save = tf.compat.v1.train.Saver.save

    def save_until_full(*given, global_step, **options):
        if global_step > 2:
            raise tf.errors.ResourceExhaustedError(None, None, "No space left on device")
        return save(*given, global_step=global_step, **options)

    monkeypatch.setattr(tf.compat.v1.train.Saver, "save", save_until_full)
    with pytest.raises(UserError, match=r"Out of disk space.* step 2 is kept"):
        fit(job_for(drawings, checkpoint_seconds=1e-9))


def test_init_from_keeps_the_network_and_renews_the_head(run, drawings):
    for name in "14", "17":
        shutil.copytree(drawings / "train" / name, f"own/sign {name}")
    settings = {"epochs": 1, "learning_rate": 1e-9, "model": {"growth": 4}}
    child = train(load_config(data_dir="own", init_from=run.folder, **settings))
    old, new = weights(run.folder), weights(child.folder)
    assert np.allclose(new["densenet/stem/conv/kernel"], old["densenet/stem/conv/kernel"])
    assert new["densenet/head/logits/bias"].shape == (2,)
    assert runs.find("models/latest") == child
    with pytest.raises(UserError, match="not trained on: sign 14, sign 17"):
        score(Classifier.load(run.folder), data_for(child)[0], "train")


def test_init_from_keeps_the_head_for_the_same_classes(run, drawings):
    fit(job_for(drawings, parent=run, epochs=1, learning_rate=1e-9))
    head = "densenet/head/logits/kernel"
    assert np.allclose(weights("run")[head], weights(run.folder)[head], atol=1e-6)


def test_data_with_nothing_to_hold_out_still_train(drawings):
    for name in "14", "17":
        Path("own", name).mkdir(parents=True)
        shutil.copy(drawings / "train" / name / "0.png", Path("own", name))
    assert list(train(load_config(data_dir="own", epochs=40)).result["scores"]) == ["train"]


def test_avx2_means_float32(monkeypatch):
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "AVX2")
    assert not has_bfloat16()


def test_demo(cli):
    result = cli("demo")
    assert "drawn" in result.stdout
    assert (
        json.loads(cli("evaluate", "--model-dir", "models/demo", "--format", "json").stdout)[
            "accuracy"
        ]
        > 0.85
    )
    assert runs.newest() is None


@pytest.mark.parametrize("damaged", ["model.ckpt-8.data-*", "model.ckpt-8.index", "checkpoint"])
def test_a_damaged_checkpoint_falls_back_to_the_one_before(drawings, damaged):
    job = job_for(drawings, epochs=1)
    fit(job)
    expected = weights("run")
    (path,) = job.checkpoints.glob(damaged)
    content = path.read_bytes()
    path.write_bytes(
        content[:100] + bytes(len(content) - 100) if "data" in damaged else content[:20]
    )
    assert job.saved_step() == (8 if damaged == "checkpoint" else 0)
    fit(job)
    np.testing.assert_equal(weights("run"), expected)


def test_a_gpus_long_first_compile_is_announced(cli, monkeypatch, capsys):
    log_to_stderr()
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda _: ["a GPU"])
    choose_dtype(load_config())
    assert "half an hour" in capsys.readouterr().err


def test_gradients_flow_through_the_float_signature(run):
    saved = tf.saved_model.load(str(run.folder / "saved_model"))
    images = data_for(run)[0].valid.images([0, 50])
    floats = tf.constant(images, tf.float32)
    with tf.GradientTape() as tape:
        tape.watch(floats)
        logits = saved.signatures["float:serving_default"](images=floats)["logits"]
        target = logits[0, 0]
    assert np.allclose(logits, Classifier.load(run.folder).network(images), atol=1e-3)
    gradient = tape.gradient(target, floats).numpy()
    assert gradient[0].any()
    assert not gradient[1].any()


def test_init_from_shipped_learns_new_classes(drawings):
    for name in "14", "17":
        shutil.copytree(drawings / "train" / name, f"own/sign {name}")
    child = train(load_config(data_dir="own", init_from="shipped", epochs=12, learning_rate=2e-3))
    stem = "densenet/stem/conv/kernel"
    shipped = tf.train.load_variable(str(newest_whole(runs.SHIPPED_DIR / "checkpoints")), stem)
    assert np.corrcoef(weights(child.folder)[stem].ravel(), shipped.ravel())[0, 1] > 0.9
    assert child.result["scores"]["valid"]["accuracy"] == 1


def test_runs_of_format_1_finish_resume_and_start_others(cli, format1):
    finished, interrupted = format1
    shape = {"image_size": 16, "trim": 1, "stem_channels": 8, "blocks": [1], "growth": 8}
    settings = {"epochs": 90, "batch_size": 24, "model": shape, "augment": {"unknown_signs": 0.04}}
    Path("old.yml").write_text(yaml.dump(settings))
    with pytest.MonkeyPatch.context() as patch:  # the settings file that those runs were made with
        text = Path(os.environ["TRAFFIC_SIGNS_CONFIGS"]).read_text()
        lines = text.replace("head_channels: 64, pooling: max, ", "").splitlines()
        old = [line for line in lines if not line.startswith(("synthetic", "locator", "artwork"))]
        Path("configs.yml").write_text("\n".join(old))
        patch.setenv("TRAFFIC_SIGNS_CONFIGS", "configs.yml")
        assert "already finished" in cli("train", "--config", "old.yml").stderr
        # A default has changed since.
        Path("configs.yml").write_text("\n".join(old).replace("tight: 0.0", "tight: 0.15"))
        assert "already finished" in cli("train", "--config", "old.yml").stderr
        assert (
            "Resuming at step 20 of 68" in cli("train", "--config", "old.yml", "--seed", 1).stderr
        )
    assert runs.Run(interrupted).result["scores"]["valid"]["images"] == 9
    assert Classifier.load(interrupted).predict("data/stop/0.png").top[0].name == "stop"

    drawn.draw(14, 99, size=16).save("data/stop/-1.png")
    child = train(load_config(init_from=finished, epochs=1))
    assert not np.isin(child.seen.held_out, runs.Run(finished).seen.trained).any()
    assert np.isin(runs.Run(finished).seen.held_out, child.seen.held_out).all()
