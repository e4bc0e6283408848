"""Our models beside the official ones, with untrained weights."""

from argparse import Namespace
from collections.abc import Iterator
from unittest.mock import MagicMock

import numpy as np
import torch
from mmdet3d.registry import MODELS as REGISTRY
from mmengine.config import Config
from mmengine.optim import build_optim_wrapper
from scipy.spatial import QhullError
from torch.utils.flop_counter import FlopCounterMode, sdpa_backward_flop_count, sdpa_flop_count

from pointdet_plugin import config_path
from pointdet_plugin.io.scan import Scan

from . import official
from .clouds import as_sample, unusual
from .timing import Work, median_times, peak_megabytes, print_header, print_row, race

# Each with its config, and the official model that it is measured against.
MODELS = {
    "3DETR": ("3detr_1xb8_scannet-3d", "3DETR"),
    "3DETR-m": ("3detr-m_1xb8_scannet-3d", "3DETR-m"),
    "PTv1": ("ptv1_4xb4_s3dis-seg", "PTv1"),
    "PointDet": ("pointdet_1xb8_scannet-3d", "3DETR-m"),
}


def _features(scan: Scan, channels: int) -> torch.Tensor:
    xyz, rgb = scan.points[:, :3], scan.points[:, 3:] / 255
    return torch.from_numpy(
        np.hstack({3: [xyz], 6: [xyz, rgb], 7: [xyz, xyz[:, 2:], rgb]}[channels])
    )


def ours(name: str, scans: list[Scan], device: torch.device) -> tuple[Work, Work]:
    """Inference on the first scan, and a training step on all of them."""
    config = Config.fromfile(config_path(MODELS[name][0]))
    config.optim_wrapper.optimizer.lr = 1e-6
    model = REGISTRY.build(config.model).to(device)
    optimizer = build_optim_wrapper(model, config.optim_wrapper).optimizer
    scenes = [_features(scan, model.backbone.in_channels).to(device) for scan in scans]
    samples, mode = (
        [as_sample(scan).to(device) for scan in scans],
        "tensor" if name == "PTv1" else "predict",
    )

    def train() -> None:
        optimizer.zero_grad()
        model.parse_losses(model.train()({"points": scenes}, samples, "loss"))[0].backward()
        optimizer.step()

    return torch.no_grad()(lambda: model.eval()({"points": scenes[:1]}, samples[:1], mode)), train


def theirs(name: str, scans: list[Scan], options: Namespace) -> tuple[Work, Work] | None:
    for checkout in options.official:
        is_3detr = (checkout / "models" / "model_3detr.py").exists()
        if not is_3detr and not (checkout / "model" / "pointtransformer").exists():
            raise SystemExit(f"{checkout} is a checkout of neither 3detr nor point-transformer")
        if is_3detr and name != "PTv1":
            return official.three_detr(
                checkout, MODELS[name][1] == "3DETR-m", scans, options.device
            )
        if not is_3detr and name == "PTv1":
            labels = torch.from_numpy(scans[0].point_labels)
            parts = (part.to(options.device) for part in (_features(scans[0], 6), labels))
            return official.point_transformer(checkout, *parts)
    return None


def _best_product_rate(device: torch.device) -> float:
    """Floating-point operations a millisecond, in a large float32 product."""
    matrix = torch.rand(1536, 1536, device=device)
    return 2 * 1536**3 / median_times({"ours": lambda: matrix @ matrix})["ours"]


def _operations(work: Work) -> int:
    """In matrix products and attention."""
    forward = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
    backward = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu_backward
    formulas = {
        forward: lambda *shapes, **_: sdpa_flop_count(*shapes[:3]),
        backward: lambda *shapes, **_: sdpa_backward_flop_count(*shapes[:4]),
        torch.ops.aten.addmm_: lambda _, a, b, **__: 2 * a[0] * a[1] * b[1],
    }
    counter = FlopCounterMode(display=False, custom_mapping=formulas)
    counter.mod_tracker = MagicMock(parents={"Global"})  # its hooks would turn the fused layers off
    with counter:
        work()
    return counter.get_total_flops()


def _tasks(options: Namespace, size: int) -> Iterator[tuple[str, Work, Work | None]]:
    has_bfloat16 = options.device.type == "cuda" or torch.ops.mkldnn._is_mkldnn_bf16_supported()
    for name in options.models:
        scans = [options.scan(seed, size) for seed in range(1 if name == "PTv1" else options.batch)]
        own, other = ours(name, scans, options.device), theirs(name, scans, options) or (None, None)
        yield f"{name}, inference", own[0], other[0]
        if has_bfloat16 and "3DETR" in name:
            yield (
                f"{name}, ours in bfloat16",
                torch.autocast(options.device.type, torch.bfloat16)(own[0]),
                other[0],
            )
        if name != "PointDet":
            yield f"{name}, training step", own[1], other[1]


def by_task(options: Namespace) -> None:
    rate = _best_product_rate(options.device)
    print(f"\nA large product runs at {rate / 1e6:.0f} GFLOP/s.")
    for size in options.points or [40_000]:
        titles = (
            "Ours, ms",
            "Official, ms",
            "Ratio",
            "Ours, MB",
            "Official, MB",
            "Products alone, ms",
        )
        print_header(f"{size:,} points", *titles)
        for title, own, other in _tasks(options, size):
            if other is None:
                cells = median_times({"ours": own})["ours"], "", "", peak_megabytes(own), ""
            else:
                times = race(own, {"official": other}, seconds=5)[:2]
                ratio = f"{times[1] / times[0]:.1f}x"
                cells = *times, ratio, peak_megabytes(own), peak_megabytes(other)
            print_row(title, *cells, _operations(own) / rate)


def _beside(own: Work, other: Work | None) -> str:
    try:
        times = median_times({"ours": own, **({"official": other} if other else {})}, 0)
    except (ValueError, QhullError):  # the official 3DETR divides by a flat scene's extent
        return f"{median_times({'ours': own}, 0)['ours']:.0f}, official fails"
    return f"{times['ours']:.0f}" + (f", {times['official'] / times['ours']:.1f}x" if other else "")


def by_cloud(options: Namespace) -> None:
    room = options.scan(0, (options.points or [40_000])[0])
    print_header(f"Inference, {len(room.points):,} points: our ms, and ratio", *options.models)
    for kind, xyz in unusual(room.points[:, :3]).items():
        scans, cells = [room._replace(points=np.hstack([xyz, room.points[:, 3:]]))], []
        for name in options.models:
            own, other = ours(name, scans, options.device)[0], theirs(name, scans, options)
            cells.append(_beside(own, other and other[0]))
        print_row(kind, *cells)
