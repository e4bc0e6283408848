"""3DETR's random-cuboid augmentation."""

from collections.abc import Iterator

import numpy as np
from mmcv.transforms import BaseTransform
from mmdet3d.registry import TRANSFORMS

from ...structures import box_tensor
from .selection import Sample, select_points

SAMPLED = 1024


def _within(by_axis: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    return ((by_axis >= low) & (by_axis <= high)).all(axis=-2)


@TRANSFORMS.register_module()
class RandomCuboidCrop(BaseTransform):
    """Keeps the points in a cuboid around a random point, and the boxes centred among them.

    A scene with boxes keeps at least one. If no try succeeds, the scene stays whole.

    Args:
        min_points: The fewest points that a crop may keep.
        crop_range: The least and greatest fraction of the scene's extent on each axis.
        min_aspect: The least ratio between the two closest of the three fractions.
    """

    def __init__(
        self,
        min_points: int = 30000,
        crop_range: tuple[float, float] = (0.5, 1.0),
        min_aspect: float = 0.8,
        max_tries: int = 100,
    ) -> None:
        if not 0 < crop_range[0] <= crop_range[1]:
            raise ValueError(f"crop_range must be positive and in order, not {crop_range}")
        self.min_points = min_points
        self.crop_range = crop_range
        self.min_aspect = min_aspect
        self.max_tries = max_tries

    def transform(self, results: Sample) -> Sample:
        if len(results["points"]) < self.min_points:
            return results
        by_axis = np.ascontiguousarray(results["points"].coord.numpy().T)  # (3, N) reduces faster
        centres = box_tensor(results["gt_bboxes_3d"]).numpy().T[:3]
        for low, high in self._tries(by_axis):
            inside = _within(by_axis, low, high)
            if np.count_nonzero(inside) < self.min_points:
                continue
            kept = by_axis.compress(inside, axis=1)
            boxes = _within(
                centres, kept.min(axis=1, keepdims=True), kept.max(axis=1, keepdims=True)
            )
            if boxes.any() or len(boxes) == 0:
                rows = np.flatnonzero(boxes)
                results["gt_bboxes_3d"] = results["gt_bboxes_3d"][rows]
                results["gt_labels_3d"] = results["gt_labels_3d"][rows]
                return select_points(results, np.flatnonzero(inside))
        return results

    def _tries(self, by_axis: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The corners of random cuboids, but for those that a sample shows to be far too empty."""
        count = by_axis.shape[1]
        fractions = np.random.uniform(*self.crop_range, (self.max_tries, 3, 1)).astype(np.float32)
        small, middle, large = np.sort(fractions[..., 0]).T
        anchors = by_axis.T[np.random.randint(count, size=self.max_tries), :, None]
        reach = np.ptp(by_axis, axis=1, keepdims=True) * fractions / 2
        lows, highs = anchors - reach, anchors + reach
        shares = _within(
            by_axis.take(np.random.randint(count, size=SAMPLED), axis=1), lows, highs
        ).mean(1)
        may_serve = shares > self.min_points / count - 2.5 / SAMPLED**0.5  # five deviations
        may_serve &= np.maximum(small / middle, middle / large) >= self.min_aspect
        return zip(lows[may_serve], highs[may_serve], strict=True)
