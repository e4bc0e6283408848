"""Point colour, as 3DETR prepares it."""

from collections.abc import Sequence

import numpy as np
from mmcv.transforms import BaseTransform
from mmdet3d.registry import TRANSFORMS
from torch import Tensor

from .selection import Sample


def _color(sample: Sample) -> Tensor:
    color = sample["points"].color
    if color is None:
        raise ValueError("the points have no colour: load them with use_dim=6 and use_color=True")
    return color


@TRANSFORMS.register_module()
class ShiftPointColor(BaseTransform):
    """Gives `(colour - mean) / scale`. `NormalizePointsColor` can only divide by 255."""

    def __init__(self, mean: Sequence[float], scale: float = 1.0) -> None:
        self.mean = mean
        self.scale = scale

    def transform(self, results: Sample) -> Sample:
        points, color = results["points"], _color(results)
        shifted = (color - color.new_tensor(self.mean)) / self.scale
        points.tensor[:, points.attribute_dims["color"]] = shifted  # the setter warns of negatives
        return results


@TRANSFORMS.register_module()
class JitterPointColor(BaseTransform):
    """Disturbs colours that run from 0 to 1.

    Args:
        gain: The greatest relative change of each channel.
        shift: The greatest offset of each channel.
        noise: The greatest change in each point's brightness.
        drop_ratio: The share of points that turn black.
    """

    def __init__(
        self, gain: float = 0.2, shift: float = 0.05, noise: float = 0.025, drop_ratio: float = 0.3
    ) -> None:
        self.gain = gain
        self.shift = shift
        self.noise = noise
        self.drop_ratio = drop_ratio

    def transform(self, results: Sample) -> Sample:
        color = _color(results).numpy()
        if color.max() > 1.001:
            raise ValueError(
                f"JitterPointColor needs colours from 0 to 1, not up to {color.max():g}"
            )
        color = color * (1 + np.random.uniform(-self.gain, self.gain, 3))
        color += np.random.uniform(-self.shift, self.shift, 3)
        color += np.random.uniform(-self.noise, self.noise, (len(color), 1))
        results["points"].color = color.clip(0, 1) * (
            np.random.rand(len(color), 1) >= self.drop_ratio
        )
        return results
