"""Detect in an image file, and draw the boxes."""

import argparse
from pathlib import Path

import cv2
import torch
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from mmdet.registry import DATASETS, MODELS, TRANSFORMS
from mmengine.config import Config
from mmengine.dataset import Compose, pseudo_collate
from mmengine.registry import init_default_scope

from pointdet_plugin.checkpoints import read_checkpoint, weights_of
from pointdet_plugin.visualization.panel import class_colors

CONFIG = Path(__file__).with_name("detr_r50_coco.py")


def detect(
    image: Path, out: Path, checkpoint: Path, config_file: Path = CONFIG, score_thr: float = 0.7
) -> list[str]:
    """Write the picture, and give each box's caption."""
    pixels = cv2.imread(str(image)) if image.is_file() else None
    if pixels is None:
        raise ValueError(f"{image} is missing, or is not an image")
    if out.resolve() == image.resolve():
        raise ValueError(f"{out} is the image itself: choose another name")
    init_default_scope("mmdet")
    config, stored = Config.fromfile(config_file), read_checkpoint(checkpoint)
    dataset = config.test_dataloader.dataset
    classes = (dataset.get("metainfo") or DATASETS.get(dataset.type).METAINFO)["classes"]
    model = MODELS.build(config.model).eval()
    model.load_state_dict(weights_of(stored))
    steps = [TRANSFORMS.build(step) for step in dataset.pipeline if "Load" not in step.type]
    sample = Compose(steps)({"img": pixels, "ori_shape": pixels.shape[:2]})
    with torch.no_grad():
        found = model.test_step(pseudo_collate([sample]))[0].pred_instances
    found = found[found.scores > score_thr].numpy()

    figure = Figure((8, 8 * pixels.shape[0] / pixels.shape[1]))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.imshow(pixels[..., ::-1])
    axes.set_axis_off()
    captions = [f"{classes[n]} {s:.2f}" for n, s in zip(found.labels, found.scores, strict=True)]
    colors = class_colors(found.labels)
    for box, color, caption in zip(found.bboxes, colors, captions, strict=True):
        axes.add_patch(Rectangle(box[:2], *(box[2:] - box[:2]), fill=False, color=color, lw=2))
        plate = {"facecolor": color, "linewidth": 0, "pad": 2}
        axes.text(box[0], box[1], caption, va="top", bbox=plate, parse_math=False)
    figure.savefig(out)
    return captions


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m projects.detr.detect", description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("image", type=Path)
    parser.add_argument("out", type=Path, help="the picture to write")
    parser.add_argument("--config", dest="config_file", type=Path, default=CONFIG)
    parser.add_argument("--score-thr", type=float, default=0.7)
    print(*detect(**vars(parser.parse_args())), sep="\n")
