"""Tries the ops and the models on a device, against the CPU, and times them."""

import copy
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import torch
from mmdet3d.registry import MODELS
from mmdet3d.structures import Det3DDataSample, PointData
from mmengine.config import Config
from mmengine.optim import build_optim_wrapper
from mmengine.registry import DefaultScope
from mmengine.structures import InstanceData
from torch import Tensor, nn

from .. import ops
from ..io.scan import Scan
from ..io.shipped_configs import config_path
from ..ops import backends
from ..structures import depth_boxes
from ..synthesis import generate_room

POINTS = 4096
CONFIGS = {
    "3DETR-m": "3detr_rooms",
    "PointDet": "pointdet_rooms-oriented",
    "PTv1": "ptv1_rooms-seg",
}
BOX_TOLERANCE = 1e-4
MODEL_TOLERANCE = 1e-2  # a GPU may multiply in TF32

Work = Callable[[], Tensor]


class Outcome(NamedTuple):
    name: str
    milliseconds: float | None
    failure: str  # empty if it passed


def _check(name: str, work: Work, twin: Work, tolerance: float) -> Outcome:
    try:
        found, expected = work().cpu().double(), twin().detach().double()
        error = float((found - expected).abs().max() / expected.abs().max())
        if not error <= tolerance:
            return Outcome(name, None, f"it differs from its twin by {error:.1e}")
        start = time.perf_counter()
        work().cpu()
        return Outcome(name, 1000 * (time.perf_counter() - start), "")
    except Exception as error:
        return Outcome(name, None, f"{type(error).__name__}: {error}".partition("\n")[0])


@contextmanager
def _backend(name: str) -> Iterator[None]:
    previous = os.environ.get(backends.SETTING, "")
    os.environ[backends.SETTING] = name
    try:
        yield
    finally:
        os.environ[backends.SETTING] = previous


def _search_ops(device: torch.device) -> Iterator[Outcome]:
    # Whole numbers, so that every backend gets the same distances. mmcv orders ties as it likes.
    xyz = torch.randint(2000, (2, POINTS, 3), generator=torch.Generator().manual_seed(0)).float()

    def distances(xyz: Tensor) -> Tensor:
        return (ops.gather_points(xyz, ops.knn(xyz, xyz, 16)) - xyz[:, :, None]).square().sum(-1)

    searches: dict[str, Callable[[Tensor], Tensor]] = {
        "FPS": lambda xyz: ops.farthest_point_sample(xyz, 256),
        "kNN": distances,
        "Ball query": lambda xyz: ops.ball_query(xyz, xyz[:, :512], 200.0, 32),
    }
    on_cuda = filter(backends.is_installed, backends.ON_DEVICE) if device.type == "cuda" else ()
    for name in (backends.HOST, *on_cuda):
        twin = "torch" if name == backends.HOST else backends.HOST
        if name != backends.HOST and backends.failure(name, device):
            continue  # no run would use it, and the doctor has said why
        for title, search in searches.items():
            work = _backend(name)(partial(search, xyz.to(device)))
            yield _check(f"{title} by {name}", work, _backend(twin)(partial(search, xyz)), 0)


def _box_ops(device: torch.device, room: Scan) -> Iterator[Outcome]:
    xyz, true = torch.from_numpy(room.points[:, :3]), torch.from_numpy(room.boxes)
    noise = torch.randn(20 * len(true), 7, generator=torch.Generator().manual_seed(0))
    boxes = true.repeat(20, 1) + 0.05 * noise

    def gradient(boxes: Tensor) -> Tensor:
        moving = boxes.clone().requires_grad_()
        giou = ops.box_giou_3d(moving, boxes.roll(len(true), 0), paired=True)
        return torch.autograd.grad(giou.sum(), moving)[0]

    tasks: dict[str, Callable[[Tensor], Tensor]] = {
        "GIoU": lambda boxes: ops.box_giou_3d(boxes, boxes),
        "GIoU's gradient": gradient,
        "NMS": lambda boxes: ops.nms_3d(boxes, boxes[:, 2], 0.25),
        "Points in boxes": lambda boxes: ops.count_points_in_boxes(xyz.to(boxes.device), boxes),
    }
    for title, task in tasks.items():
        # With a gradient and in float64, the CPU takes the formulas, and not its kernel.
        exact = boxes.double().requires_grad_(title == "GIoU")
        yield _check(title, partial(task, boxes.to(device)), partial(task, exact), BOX_TOLERANCE)


def _batch(rooms: list[Scan], channels: int) -> dict[str, Any]:
    scenes, samples = [], []
    for room in rooms:
        xyz, rgb = torch.from_numpy(room.points).split(3, dim=1)
        scenes.append(torch.cat([xyz, rgb / 255, xyz[:, 2:]], dim=1)[:, :channels])
        boxes, labels = depth_boxes(torch.from_numpy(room.boxes)), torch.from_numpy(room.labels % 6)
        samples.append(
            Det3DDataSample(
                gt_instances_3d=InstanceData(bboxes_3d=boxes, labels_3d=labels),
                gt_pts_seg=PointData(pts_semantic_mask=torch.as_tensor(room.point_labels) % 8),
            )
        )
    return {"inputs": {"points": scenes}, "data_samples": samples}


def _predict(model: Any, rooms: list[Scan]) -> Tensor:
    """A scene's logits, or its best score."""
    with torch.no_grad():
        (sample,) = model.eval().test_step(_batch(rooms[:1], model.backbone.in_channels))
    if "pts_seg_logits" in sample:
        return sample.pts_seg_logits.pts_seg_logits
    return sample.pred_instances_3d.scores_3d[:1]


def _train(config: Config, model: Any, rooms: list[Scan]) -> Tensor:
    """A step's loss, which is NaN if the step spoils the weights."""
    optimizer = build_optim_wrapper(model, config.optim_wrapper)
    loss = model.train().train_step(_batch(rooms, model.backbone.in_channels), optimizer)["loss"]
    return loss.detach() + 0 * nn.utils.parameters_to_vector(model.parameters()).detach().sum()


def _models(device: torch.device, rooms: list[Scan]) -> Iterator[Outcome]:
    for title, name in CONFIGS.items():
        config = Config.fromfile(config_path(name))
        config.model.test_cfg.update({"max_passes": 1} if title == "PTv1" else {"score_thr": 0})
        torch.manual_seed(0)
        twin = MODELS.build(config.model)
        model = copy.deepcopy(twin).to(device)
        tasks: dict[str, Any] = {
            "a prediction": _predict,
            "a training step": partial(_train, config),
        }
        for task, run in tasks.items():
            work, expected = partial(run, model, rooms), partial(run, twin, rooms)
            yield _check(f"{title}, {task}", work, expected, MODEL_TOLERANCE)


def check_search(device: torch.device) -> str:
    """Run the smallest of searches, and describe the device and its backends."""
    if ops.farthest_point_sample(torch.arange(12.0, device=device).view(4, 3), 2).tolist() != [
        0,
        3,
    ]:
        raise RuntimeError("wrong result")
    is_cuda = device.type == "cuda"
    kind = torch.cuda.get_device_name(device) if is_cuda else f"{torch.get_num_threads()} threads"
    return f"{kind}; {backends.describe_backends(device)}"


def check_device(device: torch.device) -> Iterator[Outcome]:
    rooms = [generate_room(seed, POINTS, oriented=True) for seed in range(2)]
    yield from _search_ops(device)
    yield from _box_ops(device, rooms[0])
    with DefaultScope.overwrite_default_scope("mmdet3d"):
        yield from _models(device, rooms)
