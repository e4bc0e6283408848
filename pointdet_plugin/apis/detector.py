"""From a checkpoint and any scan to boxes, or to a label for each point."""

import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from os import PathLike
from typing import Any

import numpy as np
import torch
from mmdet3d.models import Base3DDetector, Base3DSegmentor
from mmdet3d.registry import DATASETS, MODELS
from mmengine.config import Config
from mmengine.registry import DefaultScope

from ..checkpoints import read_checkpoint, weights_of
from ..checkpoints.known_types import check_types
from ..checkpoints.model_input import (
    derive_model_input,
    feature_steps,
    stored_model_input,
    tested_dataset,
)
from ..checkpoints.stored_config import parse_config
from ..checkpoints.weights import describe_mismatch
from ..engine.devices import choose_device
from ..io import PointCloud, read_points
from ..io.depth import Intrinsics
from ..io.shipped_configs import config_path
from ..ops import knn, nms_3d
from ..scans import Piece, PreparedScan, prepare
from ..structures import box_tensor, class_agnostic_nms
from .results import Detections, Segmentation
from .scan_pipeline import ScanPipeline

SEAM_IOU = 0.25  # above it, two boxes of one class from neighbouring tiles are one object
_GLOBAL_STATE = threading.Lock()


def _class_names(dataset: Any, stored: Any) -> tuple[str, ...]:
    """The classes that a checkpoint has `stored`, or else those of a data set's config."""
    for metainfo in (stored, dataset.get("metainfo")):
        if metainfo and "classes" in metainfo:
            return tuple(map(str, metainfo["classes"]))
    kind = DATASETS.module_dict.get(str(dataset["type"]).removeprefix("mmdet3d."))
    if "classes" not in getattr(kind, "METAINFO", {}):
        raise ValueError("it does not name its classes")
    return tuple(kind.METAINFO["classes"])


def _is_several(scan: Any) -> bool:
    """A list of rows is one scan, and so is a `PointCloud`, which is a tuple."""
    return type(scan) in (list, tuple) and all(
        isinstance(one, str | PathLike | PointCloud) or np.ndim(one) > 1 for one in scan
    )


def _nearest(xyz: np.ndarray, queries: np.ndarray) -> np.ndarray:
    return knn(torch.from_numpy(xyz), torch.from_numpy(queries), 1)[:, 0].numpy()


@contextmanager
def _seeded_numpy() -> Iterator[None]:
    """The stock sliding window draws its points from NumPy's global generator."""
    with _GLOBAL_STATE:
        state = np.random.get_state()
        np.random.seed(0)
        try:
            yield
        finally:
            np.random.set_state(state)


class Detector:
    """Runs a trained detector or segmentor on files or arrays. Nothing in the checkpoint is run.

    Args:
        config: A config file or name, in place of the one that the checkpoint carries.
        device: By default a GPU, if there is one.
        score_thr: The least score of a box.
        amp: Run the network in bfloat16.
    """

    def __init__(
        self,
        checkpoint: str | PathLike[str],
        config: str | PathLike[str] | None = None,
        device: str | None = None,
        score_thr: float = 0.25,
        amp: bool = False,
    ) -> None:
        self.device = choose_device(device)
        self.score_thr = score_thr
        self.amp = amp
        stored = read_checkpoint(checkpoint)
        try:
            # Building draws weights, and sets the scope of the whole process.
            with (
                _GLOBAL_STATE,
                torch.random.fork_rng([]),
                DefaultScope.overwrite_default_scope("mmdet3d"),
            ):
                self._build(stored, config)
        except ValueError as error:
            raise ValueError(f"{checkpoint} cannot be used: {error}") from error

    def _build(self, stored: dict[str, Any], config_name: str | PathLike[str] | None) -> None:
        meta = stored.get("meta", {})
        if config_name is None and "cfg" not in meta:
            raise ValueError("it carries no config. Give one, or convert it (convert-checkpoint)")
        config = Config.fromfile(config_path(config_name)) if config_name else None
        config = config or parse_config(meta["cfg"])
        dataset = tested_dataset(config)
        expected = None if config_name else stored_model_input(meta)
        if config_name is None:
            check_types(config["model"], feature_steps(dataset), expected and expected.steps)
        self.expected = expected or derive_model_input(config)

        self.model = MODELS.build(config["model"])
        self.segments = isinstance(self.model, Base3DSegmentor)
        if not self.segments and not isinstance(self.model, Base3DDetector):
            raise ValueError("its model neither detects nor segments")
        if mismatch := describe_mismatch(self.model.state_dict(), weights_of(stored)):
            raise ValueError(f"its weights do not fit the config's model:\n{mismatch}")
        self.model.load_state_dict(weights_of(stored))
        self.model.to(self.device).eval()
        if self.segments and self.model.test_cfg.get("mode") == "voxel":
            self.model.test_cfg["max_passes"] = 1  # or the time would grow with the density
        self.pipeline = ScanPipeline(self.expected)
        self.classes = _class_names(dataset, meta.get("dataset_meta"))

    def __call__(
        self,
        scan: Any,
        units: str | float | None = None,
        up: str | None = None,
        columns: str | Sequence[str] | None = None,
        any_size: bool = False,
        intrinsics: Intrinsics | None = None,
        as_is: bool = False,
    ) -> Any:
        """Give `Detections`, or a `Segmentation` if the model segments.

        Args:
            scan: A file, or an (N, 3) or (N, 6) array. A list of those gives a list of results.
            units: One of m, cm, mm, ft and in, or one unit's length in metres. Like `up`, it is
                otherwise taken from the file, or judged from the scan.
            up: The axis that points up: z, y, x, -z, -y or -x.
            columns, intrinsics: As in `read_points`.
            any_size: Accept a scan that looks too large, too small or too sparse.
            as_is: Do not level the scan, set strays aside or split it into storeys.
        """
        if _is_several(scan):
            return [self(one, units, up, columns, any_size, intrinsics, as_is) for one in scan]
        is_read = isinstance(scan, PointCloud)
        cloud = scan if is_read else read_points(scan, columns, intrinsics, units)
        if units is not None and not is_read:
            units = cloud.units  # depths have become metres
        try:
            prepared = self.prepare(cloud, units, up, any_size, as_is)
        except ValueError as error:
            raise ValueError(f"{scan}: " * isinstance(scan, str | PathLike) + str(error)) from error
        return self.run(prepared)

    def prepare(
        self,
        cloud: PointCloud,
        units: str | float | None = None,
        up: str | None = None,
        any_size: bool = False,
        as_is: bool = False,
    ) -> PreparedScan:
        expected = self.expected._replace(as_is=True) if as_is else self.expected
        confidence = None if self.segments else self._confidence
        return prepare(cloud, expected, units, up, any_size, confidence)

    def run(self, scan: PreparedScan) -> Detections | Segmentation:
        if scan.rgb is None and self.expected.takes_color:
            warnings.warn("The scan has no colour, so the model is shown grey.", stacklevel=3)
        return self._label(scan) if self.segments else self._detect(scan)

    @torch.no_grad()
    def _predict(self, piece: Piece) -> Any:
        slides = self.segments and self.model.test_cfg.get("mode") == "slide"
        with (
            _seeded_numpy() if slides else nullcontext(),
            torch.autocast(self.device.type, torch.bfloat16) if self.amp else nullcontext(),
        ):
            return self.model.test_step(self.pipeline(piece.points))[0].to("cpu")

    def _confidence(self, scan: PreparedScan) -> float:
        """The mean of the best three objects' scores, in its fullest tile."""
        fullest = max(scan.pieces(), key=lambda piece: len(piece.rows))
        found = self._predict(fullest).pred_instances_3d
        scores = found.scores_3d.float()
        return float(scores[class_agnostic_nms(box_tensor(found.bboxes_3d), scores)][:3].sum() / 3)

    def _detect(self, scan: PreparedScan) -> Detections:
        parts = []
        for piece in scan.pieces():
            found = self._predict(piece).pred_instances_3d
            boxes, scores = box_tensor(found.bboxes_3d).double().numpy(), found.scores_3d.float()
            kept = (scores.numpy() >= self.score_thr) & piece.claims(boxes)
            level = torch.from_numpy(piece.boxes_out(boxes[kept]))
            parts.append((level, scores[kept], found.labels_3d[kept]))
        level, scores, labels = map(torch.cat, zip(*parts, strict=True))
        best = nms_3d(level, scores, SEAM_IOU if len(parts) > 1 else 1, labels)
        best = best[class_agnostic_nms(level[best], scores[best])]
        boxes, rotations = scan.placement.boxes_out(level[best].numpy())
        numbers, names = labels[best].numpy(), np.array(self.classes)
        return Detections(
            boxes, scores[best].numpy(), numbers, names[numbers], rotations, scan.preparation
        )

    def _label(self, scan: PreparedScan) -> Segmentation:
        labels = np.full(len(scan.xyz), -1)
        for piece in scan.pieces():
            found = self._predict(piece).pred_pts_seg.pts_semantic_mask.numpy()
            labels[piece.rows[piece.tile.own]] = found[piece.tile.own]
        return Segmentation(
            scan.labels_out(labels, _nearest), np.array(self.classes), scan.preparation
        )
