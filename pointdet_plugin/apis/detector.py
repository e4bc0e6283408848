"""From a checkpoint and any scan to boxes, or to a label for each point."""

import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
import torch
from mmdet3d.models import Base3DDetector, Base3DSegmentor
from mmdet3d.registry import MODELS
from mmengine.config import Config
from mmengine.registry import DefaultScope

from ..checkpoints import read_checkpoint, weights_of
from ..checkpoints.known_types import check_types
from ..checkpoints.stored_config import parse_config
from ..checkpoints.weights import describe_mismatch
from ..datasets.scenes import TrainingScenes
from ..datasets.tiling import Surface, Tile, bounds, floor_centre, tiles, wall_yaw
from ..engine.devices import choose_device
from ..io import Frame, PointCloud, read_points
from ..io.colors import GREY
from ..io.shipped_configs import config_path
from ..ops import knn, nms_3d
from ..ops.boxes import rotate_z
from ..structures import box_tensor, class_agnostic_nms
from .scan_pipeline import ScanPipeline, class_names, innermost, kept_steps

MIN_TILE_POINTS = 32  # fewer are strays
SEAM_IOU = 0.25  # above it, two boxes of one class from neighbouring tiles are one object
_GLOBAL_STATE = threading.Lock()


class Detections(NamedTuple):
    """Best first, in the input's own frame and units."""

    boxes: np.ndarray  # (K, 7) float64
    scores: np.ndarray  # (K,)
    labels: np.ndarray  # (K,)
    names: np.ndarray  # (K,) each box's class

    def above(self, score: float) -> "Detections":
        return Detections(*(part[self.scores >= score] for part in self))


class Segmentation(NamedTuple):
    labels: np.ndarray  # one for each row of the input; -1 where it was not finite
    classes: np.ndarray

    @property
    def names(self) -> np.ndarray:
        return np.append(self.classes, "")[self.labels]


def _rotate_z(xyz: np.ndarray, yaw: float) -> np.ndarray:
    values = torch.from_numpy(xyz)
    return rotate_z(values, values.new_tensor([yaw])).numpy() if yaw else xyz


def _is_several(scan: Any) -> bool:
    """A list of rows is one scan, and so is a `PointCloud`, which is a tuple."""
    return type(scan) in (list, tuple) and all(
        isinstance(one, str | PathLike | PointCloud) or np.ndim(one) > 1 for one in scan
    )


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
        loader = config.get("test_dataloader") or config.get("val_dataloader")
        if not loader or "model" not in config:
            raise ValueError("its config has no model, or no test_dataloader")
        dataset = innermost(loader["dataset"])
        if config_name is None:
            check_types(config["model"], kept_steps(dataset))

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
        self.pipeline = ScanPipeline(dataset)
        self.scenes = TrainingScenes.of(config, dataset)
        self.classes = class_names(dataset, meta.get("dataset_meta"))

    def __call__(
        self,
        scan: Any,
        units: str = "m",
        up: str = "z",
        columns: str | Sequence[str] | None = None,
        any_size: bool = False,
    ) -> Any:
        """Give `Detections`, or a `Segmentation` if the model segments.

        Args:
            scan: A file, or an (N, 3) or (N, 6) array. A list of those gives a list of results.
            units: One of m, cm, mm, ft and in.
            up: The axis that points up: z, y, x, -z, -y or -x.
            columns: As in `read_points`.
            any_size: Accept a scan whose size suggests other units.
        """
        if _is_several(scan):
            return [self(one, units, up, columns, any_size) for one in scan]
        frame = Frame(units, up)
        cloud = scan if isinstance(scan, PointCloud) else read_points(scan, columns)
        xyz = frame.points_in(cloud.xyz)
        if not any_size:
            self._check_size(xyz, frame, f"{scan}: " * isinstance(scan, str | PathLike))
        if cloud.rgb is None and self.pipeline.uses_color:
            warnings.warn("The scan has no colour, so the model is shown grey.", stacklevel=2)
        origin = floor_centre(xyz)
        xyz = (xyz - origin).clip(-1e9, 1e9).astype(np.float32)  # float32 only once it is near 0

        rows = self._sample(xyz)
        rgb = np.full((len(rows), 3), GREY) if cloud.rgb is None else cloud.rgb[rows]
        points = np.column_stack([xyz[rows], rgb * (self.scenes.max_color / 255)]).astype("f4")
        if self.segments:
            labels = self._label(points, xyz, rows)
            holes = cloud.dropped_rows - np.arange(cloud.dropped)
            return Segmentation(np.insert(labels, holes, -1), np.array(self.classes))
        boxes, scores, labels = self._detect(points)
        boxes[:, :3] += origin
        return Detections(frame.boxes_out(boxes), scores, labels, np.array(self.classes)[labels])

    def _check_size(self, xyz: np.ndarray, frame: Frame, prefix: str) -> None:
        extent = np.ptp(bounds(xyz), axis=0)
        try:
            self.scenes.check_size(extent, frame.units)
        except ValueError as error:
            raise ValueError(f"{prefix}{error}") from error
        if frame.up == "z" and self.scenes.looks_y_up(extent):
            warnings.warn(f"The scan is {extent[2]:.1f} m high. Is it --up y?", stacklevel=3)

    def _sample(self, xyz: np.ndarray) -> np.ndarray:
        """Shuffled rows, about as dense as in training. A small scan repeats some, as it did."""
        surface, count = Surface.of(xyz, self.scenes.voxel_size), self.pipeline.num_points
        if count is None:
            return surface.order
        # In whole steps, so that rounding in a file seldom changes the sample.
        wanted = round(4 * surface.area / self.scenes.area) * count // 4
        return np.resize(surface.order[: max(count, wanted)], max(count, min(wanted, len(xyz))))

    @torch.no_grad()
    def _predict(self, points: np.ndarray, tile: Tile) -> tuple[Any, np.ndarray]:
        """The model's result for a tile, and where its origin lies in the scan."""
        piece = points[tile.rows]
        shift = floor_centre(piece[:, :3]) - self.scenes.anchor
        piece[:, :3] -= shift
        slides = self.segments and self.model.test_cfg.get("mode") == "slide"
        with (
            _seeded_numpy() if slides else nullcontext(),
            torch.autocast(self.device.type, torch.bfloat16) if self.amp else nullcontext(),
        ):
            return self.model.test_step(self.pipeline(piece))[0].to("cpu"), shift

    def _tiles(self, points: np.ndarray) -> list[Tile]:
        return list(tiles(points, self.scenes.tile_size, self.scenes.overlap, MIN_TILE_POINTS))

    def _detect(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        yaw = wall_yaw(points, self.scenes.voxel_size / 4) if self.scenes.square else 0.0
        points[:, :3] = _rotate_z(points[:, :3], -yaw)
        parts, pieces = [], self._tiles(points[:, :3])
        for tile in pieces:
            result, shift = self._predict(points, tile)
            found = result.pred_instances_3d
            boxes, scores = box_tensor(found.bboxes_3d).double(), found.scores_3d.float()
            boxes[:, :3] += torch.from_numpy(shift)
            kept = (scores >= self.score_thr) & torch.from_numpy(tile.claims(boxes.numpy()))
            parts.append((boxes[kept], scores[kept], found.labels_3d[kept]))
        boxes, scores, labels = map(torch.cat, zip(*parts, strict=True))
        best = nms_3d(boxes, scores, SEAM_IOU if len(pieces) > 1 else 1, labels)
        best = best[class_agnostic_nms(boxes[best], scores[best])]
        found = boxes[best].numpy()
        found[:, :3] = _rotate_z(found[:, :3], yaw)
        found[:, 6] = (found[:, 6] + yaw + np.pi) % (2 * np.pi) - np.pi
        return found, scores[best].numpy(), labels[best].numpy()

    def _label(self, points: np.ndarray, xyz: np.ndarray, rows: np.ndarray) -> np.ndarray:
        labels = np.full(len(xyz), -1)
        for tile in self._tiles(points[:, :3]):
            found = self._predict(points, tile)[0].pred_pts_seg.pts_semantic_mask.numpy()
            labels[rows[tile.rows[tile.own]]] = found[tile.own]
        seen, unseen = labels >= 0, labels < 0
        nearest = knn(torch.from_numpy(xyz[seen]), torch.from_numpy(xyz[unseen]), 1)[:, 0]
        labels[unseen] = labels[seen][nearest.numpy()]
        return labels
