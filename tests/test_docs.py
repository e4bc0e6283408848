"""Runs the snippets of docs/mixing.md."""

import re

import pytest
import torch
from mmdet3d.registry import DATASETS, MODELS
from mmengine.config import Config
from mmengine.dataset import pseudo_collate
from mmengine.evaluator import Evaluator
from mmengine.optim import build_optim_wrapper
from mmengine.structures import InstanceData

from .helpers import ROOT, write_benchmark

SNIPPETS = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "mixing.md").read_text(), re.DOTALL)


@pytest.mark.parametrize("snippet", SNIPPETS, ids=range(len(SNIPPETS)))
def test_a_snippet_trains_and_predicts(snippet, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config.py").write_text(
        snippet.replace('"configs/', f'"{ROOT.as_posix()}/configs/')
    )
    config = Config.fromfile(tmp_path / "config.py")
    for name in ("scannet", "sunrgbd"):
        write_benchmark(tmp_path / "data" / name, name, empty_last=False)
    for loader in (config.train_dataloader, config.test_dataloader):
        if "num_rooms" in loader.dataset:
            loader.dataset.num_rooms = 2
    if config.model.test_cfg.get("mode") == "slide":
        config.model.test_cfg.update(num_points=1024, block_size=4)  # fewer, smaller windows
    if "score_thr" in config.model.test_cfg:
        config.model.test_cfg.score_thr = 0

    model = MODELS.build(config.model)
    batch = pseudo_collate([DATASETS.build(config.train_dataloader.dataset)[0]])
    losses = model.train_step(batch, build_optim_wrapper(model, config.optim_wrapper))
    assert 0 < losses["loss"] < float("inf")

    dataset, evaluator = (
        DATASETS.build(config.test_dataloader.dataset),
        Evaluator(config.test_evaluator),
    )
    evaluator.dataset_meta = dataset.metainfo
    with torch.no_grad():
        (result,) = model.eval().test_step(pseudo_collate([dataset[0]]))
    # An untrained model may score 0, so its results are checked, and then the truth is scored.
    truth = result.eval_ann_info
    if "pred_pts_seg" in result:
        assert len(result.pred_pts_seg.pts_semantic_mask) == len(truth["pts_semantic_mask"])
        assert result.pts_seg_logits.pts_seg_logits.isfinite().all()
        result.pred_pts_seg.pts_semantic_mask = torch.as_tensor(truth["pts_semantic_mask"])
    else:
        assert len(result.pred_instances_3d) > 0 or "h3dnet" in snippet  # its boxes start empty
        assert result.pred_instances_3d.bboxes_3d.tensor.isfinite().all()
        labels = torch.as_tensor(truth["gt_labels_3d"])
        result.pred_instances_3d = InstanceData(
            bboxes_3d=truth["gt_bboxes_3d"], labels_3d=labels, scores_3d=torch.ones(len(labels))
        )
    evaluator.process([result])
    scores = evaluator.evaluate(1)
    assert scores.get("miou", scores.get("mAP_0.25")) == 1
