"""Runs checkouts of the official models with other code in place of their CUDA ops.

On a CPU that is the best libraries. On a GPU it is our own search ops.
"""

import sys
from argparse import Namespace
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import fpsample
import napf
import numpy as np
import torch
from pykdtree.kdtree import KDTree
from torch import Tensor

from pointdet_plugin import ops
from pointdet_plugin.compat import mmcv_kernels
from pointdet_plugin.io.scan import Scan

from .timing import Work


def _sample(xyz: Tensor, count: int) -> Tensor:
    if xyz.is_cuda:
        return ops.farthest_point_sample(xyz, count).int()
    height = int(np.clip(np.log2(len(xyz)) - 9, 3, 7))  # about its quickest
    picks = fpsample.bucket_fps_kdline_sampling(xyz.numpy(), count, height, start_idx=0)
    return torch.from_numpy(picks.astype(np.int32))


def _sample_batch(xyz: Tensor, count: int) -> Tensor:
    return _sample(xyz, count) if xyz.is_cuda else torch.stack([_sample(one, count) for one in xyz])


def _ball_query(centres: Tensor, xyz: Tensor, radius: float, k: int) -> Tensor:
    if xyz.is_cuda:
        return ops.ball_query(xyz, centres, radius, k).int()
    threads, found = torch.get_num_threads(), np.empty((*centres.shape[:2], k), np.int32)
    for rows, scene, queries in zip(found, xyz.numpy(), centres.numpy(), strict=True):
        balls = napf.KDT(scene, nthread=threads).radius_search(queries, radius**2, False, threads)
        for row, ball in zip(rows, balls[0], strict=True):
            members = np.sort(ball)[:k]
            row[:] = members[0]
            row[: len(members)] = members
    return torch.from_numpy(found)


def _gather(features: Tensor, indices: Tensor) -> Tensor:
    out = features.new_empty(*features.shape[:2], *indices.shape[1:])
    mmcv_kernels.gather_points_forward(features, indices, out)
    return out


def _scatter(grad: Tensor, indices: Tensor, size: int) -> Tensor:
    out = grad.new_zeros(*grad.shape[:2], size)
    mmcv_kernels.gather_points_backward(grad, indices, out)
    return out


def three_detr(
    checkout: Path, masked: bool, scans: list[Scan], device: torch.device
) -> tuple[Work, Work]:
    """The ScanNet recipe: inference on the first scan, and a training step on all of them."""
    extension = SimpleNamespace(
        furthest_point_sampling=_sample_batch,
        ball_query=_ball_query,
        gather_points=_gather,
        group_points=_gather,
        gather_points_grad=_scatter,
        group_points_grad=_scatter,
    )
    sys.modules.update({"pointnet2": SimpleNamespace(_ext=extension), "pointnet2._ext": extension})
    sys.modules.setdefault("tensorboardX", SimpleNamespace(SummaryWriter=None))
    sys.path.insert(0, str(checkout))
    recipe = "--dataset_name scannet --loss_giou_weight 1 --loss_no_object_weight 0.25"
    recipe += " --enc_type masked --enc_dropout 0.3" if masked else ""
    arguments: Namespace = import_module("main").make_args_parser().parse_args(recipe.split())
    dataset = import_module("datasets.scannet").ScannetDatasetConfig()
    model = import_module("models").build_model(arguments, dataset)[0].to(device)
    criterion = import_module("criterion").build_criterion(arguments, dataset).to(device)
    scoring = import_module("utils.ap_calculator")
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.inplace = False  # a current torch cannot differentiate it after a ReLU
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-6)

    xyz = torch.stack([torch.from_numpy(scan.points[:, :3]) for scan in scans])
    low, high = xyz.amin(1), xyz.amax(1)
    inputs = {"point_clouds": xyz, "point_cloud_dims_min": low, "point_cloud_dims_max": high}
    boxes, labels = torch.zeros(len(scans), 64, 7), torch.zeros(len(scans), 64, dtype=torch.int64)
    for position, scan in enumerate(scans):
        boxes[position, : len(scan.boxes)] = torch.from_numpy(scan.boxes)
        labels[position, : len(scan.boxes)] = torch.from_numpy(scan.labels)
    centres, sizes, yaws = boxes[..., :3], boxes[..., 3:6], boxes[..., 6]
    targets = {
        "gt_box_present": (sizes[..., 0] > 0).float(),
        "gt_box_corners": dataset.box_parametrization_to_corners(centres, sizes, yaws),
        "gt_box_centers_normalized": (centres - low[:, None]) / (high - low)[:, None],
        "gt_box_sizes_normalized": sizes / (high - low)[:, None],
        "gt_box_sem_cls_label": labels,
        "gt_box_angles": yaws,
        "gt_angle_class_label": yaws.long(),
        "gt_angle_residual_label": yaws,
    }

    inputs, targets = ({key: part[key].to(device) for key in part} for part in (inputs, targets))

    @torch.no_grad()
    def infer() -> object:
        found = model.eval()({key: value[:1] for key, value in inputs.items()})["outputs"]
        parts = (found[key] for key in ("box_corners", "sem_cls_prob", "objectness_prob"))
        settings = scoring.get_ap_config_dict(dataset_config=dataset)
        return scoring.parse_predictions(*parts, xyz[:1], settings)

    def train() -> None:
        optimizer.zero_grad()
        criterion(model.train()(inputs), targets)[0].backward()
        optimizer.step()

    return infer, train


def _packed_sample(
    _b: int, _n: int, xyz: Tensor, ends: Tensor, new_ends: Tensor, *out: Tensor
) -> None:
    for (start, stop), (first, last) in _spans(ends, new_ends):
        out[-1][first:last] = _sample(xyz[start:stop], last - first) + start


def _packed_knn(_m: int, k: int, xyz: Tensor, queries: Tensor, *rest: Tensor) -> None:
    ends, query_ends, indices, squared = rest
    for (start, stop), (first, last) in _spans(ends, query_ends):
        if xyz.is_cuda:
            indices[first:last] = found = ops.knn(xyz[start:stop], queries[first:last], k) + start
            squared[first:last] = (xyz[found] - queries[first:last, None]).square().sum(-1)
            continue
        tree = KDTree(xyz[start:stop].numpy())
        distances, found = tree.query(queries[first:last].numpy(), k, sqr_dists=True)
        indices[first:last] = torch.from_numpy(found.astype(np.int32)) + start
        squared[first:last] = torch.from_numpy(distances)


def _spans(*all_ends: Tensor) -> zip:
    return zip(*(pairwise([0, *ends.tolist()]) for ends in all_ends), strict=True)


def point_transformer(checkout: Path, points: Tensor, labels: Tensor) -> tuple[Work, Work]:
    """Inference and a training step of the S3DIS network, on one (N, 6) scene."""
    sys.modules["pointops_cuda"] = SimpleNamespace(
        furthestsampling_cuda=_packed_sample, knnquery_cuda=_packed_knn
    )
    if points.is_cpu:
        torch.cuda.IntTensor, torch.cuda.FloatTensor = torch.IntTensor, torch.FloatTensor
    sys.path.insert(0, str(checkout))
    network = import_module("model.pointtransformer.pointtransformer_seg")
    model = network.pointtransformer_seg_repro(c=6, k=13).to(points.device)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-6, momentum=0.9)
    inputs = [
        points[:, :3].contiguous(),
        points[:, 3:].contiguous(),
        torch.IntTensor([len(points)]).to(points.device),
    ]

    def train() -> None:
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model.train()(inputs), labels).backward()
        optimizer.step()

    return torch.no_grad()(lambda: model.eval()(inputs)), train
