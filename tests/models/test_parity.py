"""Converted checkpoints against the outputs of the official 3DETR. See ../reference/README.md."""

import math
from pathlib import Path

import numpy as np
import pytest
import torch
from mmdet3d.registry import MODELS
from torch.testing import assert_close

from pointdet_plugin.checkpoints.conversion import convert_checkpoint
from pointdet_plugin.checkpoints.unpickling import load_restricted
from pointdet_plugin.structures import box_tensor

from ..helpers import data_sample, load_config
from ..reference.seeded_checkpoint import seeded_checkpoint

OFFICIAL_TERMS = {
    "loss_cls": "sem_cls",
    "loss_center": "center",
    "loss_size": "size",
    "loss_giou": "giou",
    "loss_yaw_bin": "angle_cls",
    "loss_yaw_residual": "angle_reg",
}
NO_DROPOUT = {
    "model.backbone.dropout": 0,
    "model.bbox_head.decoder.dropout": 0,
    "model.bbox_head.branch_dropout": 0,
}


@pytest.fixture(params=["3detr_scannet", "3detr-m_scannet", "3detr_sunrgbd", "3detr-m_sunrgbd"])
def case(request, tmp_path, exact_device):
    name = request.param
    config = load_config(name.replace("_", "_1xb8_") + "-3d", NO_DROPOUT)
    if "sunrgbd" in name:
        giou_cost = config.model.train_cfg.assigner.match_costs[0]
        assert giou_cost.type == "GIoUCost3D"
        giou_cost.weight = 0
    torch.save(seeded_checkpoint(name), tmp_path / "official.pth")
    convert_checkpoint(config, tmp_path / "official.pth", tmp_path / "ours.pth")
    model = MODELS.build(config.model).to(exact_device)
    model.load_state_dict(load_restricted(tmp_path / "ours.pth")["state_dict"])

    with np.load(Path(__file__).parents[1] / "reference" / f"{name}.npz") as arrays:
        expected = {key: torch.from_numpy(value).to(exact_device) for key, value in arrays.items()}
    counts = expected["gt_counts"].tolist()
    truths = zip(
        expected["gt_boxes"].split(counts), expected["gt_labels"].split(counts), strict=True
    )
    inputs = {"points": list(expected["points"] / 256)}
    return model, inputs, [data_sample(*truth) for truth in truths], expected


@torch.no_grad()
def test_inference(case):
    model, inputs, samples, expected = case
    head = model.eval().bbox_head
    feats = model.extract_feat(inputs)
    memory = head.memory(feats)
    assert torch.equal(memory.xyz, expected["memory_xyz"] / 256)
    assert_close(memory.features[:, :16], expected["memory_head"], atol=1e-3, rtol=0)

    predictions = head(feats)
    assert_close(predictions.logits[-1], expected["logits"], atol=1e-3, rtol=0)
    errors = predictions.boxes[-1] - expected["boxes"]
    errors[..., 6] = (errors[..., 6] + math.pi) % math.tau - math.pi
    assert errors.abs().max() < 1e-3

    differing = 0
    for scene, found in enumerate(head.predict(inputs["points"], feats, samples)):
        distances = (
            (box_tensor(found.bboxes_3d)[:, None] - predictions.boxes[-1, scene]).abs().amax(-1)
        )
        assert distances.amin(1).max() < 1e-4
        queries = distances.argmin(1)
        kept = torch.zeros_like(expected["kept"][scene]).index_fill(0, queries, True)
        differing += (kept != expected["kept"][scene]).sum()
        assert len(found) == kept.sum() * head.num_classes
        probabilities = expected["logits"][scene].softmax(-1)[queries]
        scores = probabilities.gather(1, found.labels_3d[:, None])[:, 0] * (
            1 - probabilities[:, -1]
        )
        assert_close(found.scores_3d, scores, atol=1e-3, rtol=0)
    assert differing <= 2


def test_training(case):
    model, inputs, samples, expected = case
    losses = model.train()(inputs, samples, mode="loss")
    ours = {
        f"train_loss_{OFFICIAL_TERMS[name]}": torch.stack(term) for name, term in losses.items()
    }
    official = {key: value for key, value in expected.items() if key.startswith("train_loss_")}
    assert_close(ours, official, atol=0, rtol=1e-3)

    total, _ = model.parse_losses(losses)
    assert total.item() == pytest.approx(expected["train_loss"].item(), rel=1e-3)
    total.backward()
    norm = torch.cat([parameter.grad.flatten() for parameter in model.parameters()]).double().norm()
    assert norm.item() == pytest.approx(expected["train_grad_norm"].item(), rel=0.03)
