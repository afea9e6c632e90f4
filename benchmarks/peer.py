# /// script
# requires-python = ">=3.11"
# dependencies = ["numpy", "onnx", "timm", "torch==2.14.1"]
# ///
"""The peer: a pretrained ResNet-18, fine-tuned with timm. compare.py runs it.

peer.py FOLDER: reads FOLDER/arrays.npz; writes FOLDER/peer.json and FOLDER/peer.onnx.
"""

import json
import math
import sys
import time
from pathlib import Path

import numpy as np
import timm
import torch
from torch.nn import functional

EPOCHS, BATCH_SIZE, SIZE = 6, 128, 64


def prepare(images: torch.Tensor, augment: bool) -> torch.Tensor:
    count = len(images)
    angle, zoom, x, y = (torch.rand(4, count) * 2 - 1) * augment
    cos, sin = torch.cos(angle * 0.2), torch.sin(angle * 0.2)
    scale = 0.9 + 0.12 * zoom
    rows = [cos * scale, -sin * scale, 0.12 * x, sin * scale, cos * scale, 0.12 * y]
    grid = functional.affine_grid(
        torch.stack(rows, 1).view(-1, 2, 3), [count, 3, SIZE, SIZE], False
    )
    planes = images.permute(0, 3, 1, 2).float()
    planes = functional.grid_sample(planes, grid, padding_mode="border", align_corners=False)
    deviation, mean = torch.std_mean(planes, (1, 2, 3), keepdim=True)
    return ((planes - mean) / (deviation + 1)).contiguous(memory_format=torch.channels_last)


def main(folder: Path) -> None:
    arrays = {
        name: torch.from_numpy(array) for name, array in np.load(folder / "arrays.npz").items()
    }
    images, labels = arrays["train_images"], arrays["train_labels"]
    torch.manual_seed(0)
    model = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=43)
    model.to(memory_format=torch.channels_last)
    bfloat16 = torch.autocast("cpu", enabled=torch.ops.mkldnn._is_mkldnn_bf16_supported())

    started = time.monotonic()
    optimizer = torch.optim.AdamW(model.parameters(), 2e-3, weight_decay=0.05, fused=True)
    steps = EPOCHS * math.ceil(len(images) / BATCH_SIZE)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, 2e-3, steps, pct_start=0.15, anneal_strategy="linear"
    )
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(images)).split(BATCH_SIZE):
            inputs = prepare(images[batch], augment=True)
            with bfloat16:
                loss = functional.cross_entropy(model(inputs), labels[batch], label_smoothing=0.1)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
    seconds = time.monotonic() - started

    model.eval()
    with torch.no_grad(), bfloat16:
        batches = arrays["test_images"].split(256)
        guesses = torch.cat([model(prepare(each, augment=False)).argmax(1) for each in batches])
    errors = int((guesses != arrays["test_labels"]).sum())
    test = {"accuracy": 1 - errors / len(guesses), "errors": errors}
    (folder / "peer.json").write_text(
        json.dumps({"training_seconds": seconds, "scores": {"test": test}})
    )
    example = (torch.zeros(1, 3, SIZE, SIZE),)
    batched = {"input_names": ["images"], "dynamic_axes": {"images": {0: "batch"}}}
    torch.onnx.export(model, example, folder / "peer.onnx", dynamo=False, **batched)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
