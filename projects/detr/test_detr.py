import json
from importlib.resources import files
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np
import pytest
import torch
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmengine.config import Config
from mmengine.registry import DefaultScope
from torch.testing import assert_close

from pointdet_plugin.checkpoints.weights import rename
from pointdet_plugin.cli import main

from .detect import CONFIG, detect

PHOTOGRAPHS = Path(str(files("skimage.data")))
REDUCED = """
_base_ = "{base}"
model = dict(
    backbone=dict(
        depth=18, base_channels=16, num_stages=3, strides=(1, 2, 2), dilations=(1, 1, 1),
        out_indices=(2,), frozen_stages=-1, norm_eval=False, norm_cfg=dict(requires_grad=True),
        init_cfg=None,
    ),
    in_channels=64, layer=dict(channels=32, num_heads=2, ffn_channels=64, dropout=0.0),
    num_layers=2, num_queries=5, num_logits=2, class_logits=None,
)
data = dict(data_root="{root}", ann_file="boxes.json", data_prefix=dict(img=""))
data["metainfo"] = dict(classes=("red", "blue"))
for steps in (_base_.train_pipeline, _base_.test_pipeline):
    next(step for step in steps if step.type == "Resize").scale = (64, 64)
workers = dict(num_workers=0, persistent_workers=False)
train_dataloader = dict(workers, batch_size=8, dataset=dict(data, pipeline=_base_.train_pipeline))
val_dataloader = test_dataloader = dict(workers, dataset=dict(data, pipeline=_base_.test_pipeline))
val_evaluator = test_evaluator = dict(ann_file="{root}/boxes.json")
optim_wrapper = dict(optimizer=dict(lr=2e-3), paramwise_cfg=None)
param_scheduler = [dict(type="CosineAnnealingLR")]
train_cfg = dict(max_epochs=120, val_interval=120)
default_hooks = dict(checkpoint=dict(interval=120))
del steps
"""


def write_rectangles(folder):
    rng, images, boxes = np.random.default_rng(0), [], []
    for n in range(32):
        pixels, (x, y, w, h) = np.zeros((64, 56 + n % 9, 3), "u1"), rng.integers(4, 22, 4).tolist()
        pixels[y : y + h + 10, x : x + w + 10, 2 - 2 * (n % 2)] = 255
        cv2.imwrite(str(folder / f"{n}.png"), pixels)
        images.append({"id": n, "file_name": f"{n}.png", "height": 64, "width": pixels.shape[1]})
        box = {"bbox": [x, y, w + 10, h + 10], "area": (w + 10) * (h + 10), "iscrowd": 0}
        boxes.append({"id": n + 1, "image_id": n, "category_id": n % 2, **box})
    kinds = [{"id": 0, "name": "red"}, {"id": 1, "name": "blue"}]
    content = {"info": {}, "images": images, "annotations": boxes, "categories": kinds}
    (folder / "boxes.json").write_text(json.dumps(content))


def test_a_reduced_model_learns_and_draws(tmp_path):
    write_rectangles(tmp_path)
    (tmp_path / "small.py").write_text(REDUCED.format(base=CONFIG, root=tmp_path))
    main(["train", str(tmp_path / "small.py"), "--work-dir", str(tmp_path)])
    log = list(map(json.loads, next(tmp_path.glob("*/vis_data/scalars.json")).open()))
    losses = [entry["loss"] for entry in log if "loss" in entry]
    assert fmean(losses[-3:]) < 0.6 * fmean(losses[:3])
    assert log[-1]["coco/bbox_mAP_50"] > 0.3
    arguments = tmp_path / "out.png", tmp_path / "epoch_120.pth", tmp_path / "small.py"
    assert len(detect(tmp_path / "0.png", *arguments, score_thr=0)) == 5
    assert cv2.imread(str(tmp_path / "out.png")) is not None


@pytest.fixture(scope="module")
def weights():
    pytest.importorskip("transformers")
    from .convert import published_weights

    return published_weights()


@pytest.fixture(scope="module")
def reference(weights):
    """The `transformers` model, on that library's own ResNet: its default one needs torchvision."""
    from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig

    from .convert import PUBLISHED

    resnet = ResNetConfig(out_features=["stage4"])
    config = DetrConfig(
        backbone_config=resnet,
        backbone=None,
        use_timm_backbone=False,
        use_pretrained_backbone=False,
        num_labels=91,
    )
    model = DetrForObjectDetection.from_pretrained(PUBLISHED, config=config)
    rules = [
        (r"^backbone\.conv1", "embedder.embedder.convolution"),
        (r"^backbone\.bn1", "embedder.embedder.normalization"),
        (r"^backbone\.layer(\d)", lambda m: f"encoder.stages.{int(m[1]) - 1}.layers"),
        (r"conv(\d)", lambda m: f"layer.{int(m[1]) - 1}.convolution"),
        (r"bn(\d)", lambda m: f"layer.{int(m[1]) - 1}.normalization"),
        (r"downsample\.0", "shortcut.convolution"),
        (r"downsample\.1", "shortcut.normalization"),
    ]
    kept = (name for name in weights if name.startswith("backbone") and "batches" not in name)
    backbone = next(part for part in model.modules() if type(part).__name__ == "ResNetBackbone")
    backbone.load_state_dict({rename(name, rules): weights[name] for name in kept})
    return model.eval()


@pytest.mark.slow
@pytest.mark.parametrize("names", [["astronaut"], ["astronaut", "chelsea", "coffee"]])
@torch.no_grad()
def test_published_weights_give_the_outputs_of_transformers(weights, reference, names):
    with DefaultScope.overwrite_default_scope("mmdet"):
        model = MODELS.build(Config.fromfile(CONFIG).model).eval()
    model.load_state_dict(weights)
    pixels = [torch.tensor(cv2.imread(str(PHOTOGRAPHS / f"{name}.png"))) for name in names]
    samples = [DetDataSample(metainfo={"img_shape": image.shape[:2]}) for image in pixels]
    batch = {"inputs": [image.permute(2, 0, 1) for image in pixels], "data_samples": samples}
    images = model.data_preprocessor(batch)["inputs"]
    mask = torch.zeros_like(images[:, 0], dtype=torch.int64)
    for row, image in zip(mask, pixels, strict=True):
        row[: image.shape[0], : image.shape[1]] = 1
    (logits, boxes), expected = model(images, samples), reference(images, mask)
    print((logits[-1] - expected.logits).abs().max(), (boxes[-1] - expected.pred_boxes).abs().max())
    assert_close(logits[-1], expected.logits, atol=1e-3, rtol=0)
    assert_close(boxes[-1], expected.pred_boxes, atol=1e-3, rtol=0)


@pytest.mark.slow
def test_published_weights_find_what_is_in_a_photograph(weights, tmp_path):
    torch.save(weights, tmp_path / "detr.pth")
    captions = detect(PHOTOGRAPHS / "coffee.png", tmp_path / "out.png", tmp_path / "detr.pth")
    assert sorted(caption[:-5] for caption in captions) == ["cup", "dining table", "spoon"]
