"""A converted checkpoint against the official Point Transformer. See ../reference/README.md."""

from pathlib import Path

import numpy as np
import pytest
import torch
from mmdet3d.registry import MODELS
from torch.testing import assert_close

from pointdet_plugin.checkpoints.conversion import convert_checkpoint
from pointdet_plugin.checkpoints.unpickling import load_restricted

from ..helpers import load_config, seg_sample
from ..reference.seeded_checkpoint import seeded_checkpoint


@pytest.fixture
def case(tmp_path, exact_device):
    config = load_config("ptv1_4xb4_s3dis-seg", {"model.from_corner": False})
    schedule = torch.optim.lr_scheduler.MultiStepLR(torch.optim.SGD([torch.ones(1)], lr=1), [60])
    extras = {"scheduler": schedule.state_dict(), "best_iou": np.float64(0.7)}
    torch.save(seeded_checkpoint("ptv1_s3dis") | extras, tmp_path / "official.pth")
    convert_checkpoint(config, tmp_path / "official.pth", tmp_path / "ours.pth")
    model = MODELS.build(config.model).to(exact_device)
    model.load_state_dict(load_restricted(tmp_path / "ours.pth")["state_dict"])

    with np.load(Path(__file__).parents[1] / "reference" / "ptv1_s3dis.npz") as arrays:
        expected = {key: torch.from_numpy(value).to(exact_device) for key, value in arrays.items()}
    points = torch.cat([expected["points"] / 256, expected["rgb"] / 255], dim=1)
    return model, {"points": list(points.split(expected["counts"].tolist()))}, expected


@torch.no_grad()
def test_inference(case):
    model, inputs, expected = case
    assert sum(parameter.numel() for parameter in model.parameters()) == 7_767_729
    logits = model.eval()(inputs, mode="tensor")[0].T
    assert_close(logits[::8], expected["logits_every_8th"], atol=1e-3, rtol=0)


def test_training(case):
    model, inputs, expected = case
    samples = [
        seg_sample(labels) for labels in expected["labels"].split(expected["counts"].tolist())
    ]
    loss, _ = model.parse_losses(model.train()(inputs, samples, mode="loss"))
    assert loss.item() == pytest.approx(expected["train_loss"].item(), rel=1e-3)
    loss.backward()
    norm = torch.cat([parameter.grad.flatten() for parameter in model.parameters()]).double().norm()
    assert norm.item() == pytest.approx(expected["train_grad_norm"].item(), rel=0.03)
