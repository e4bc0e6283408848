"""Point colour, as 3DETR and Point Transformer prepare it."""

from collections.abc import Sequence

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmdet3d.registry import TRANSFORMS

from .selection import Sample


def _color_columns(sample: Sample) -> list[int]:
    if "color" not in (sample["points"].attribute_dims or {}):
        raise ValueError("the points have no colour: load them with use_dim=6 and use_color=True")
    return sample["points"].attribute_dims["color"]


def _unit_color(sample: Sample) -> np.ndarray:
    color = sample["points"].tensor.numpy()[:, _color_columns(sample)]
    if color.max() > 1.001:
        raise ValueError(f"augmentation needs colours from 0 to 1, not up to {color.max():g}")
    return color


@TRANSFORMS.register_module()
class ShiftPointColor(BaseTransform):
    """Gives `(colour - mean) / scale`. `NormalizePointsColor` can only divide by 255."""

    def __init__(self, mean: Sequence[float], scale: float = 1.0) -> None:
        self.mean = mean
        self.scale = scale

    def transform(self, results: Sample) -> Sample:
        points = results["points"]
        for column, mean in zip(_color_columns(results), self.mean, strict=True):
            points.tensor[:, column].sub_(mean).div_(self.scale)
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
        color = _unit_color(results) * (1 + np.random.uniform(-self.gain, self.gain, 3))
        color += np.random.uniform(-self.shift, self.shift, 3)
        color += np.random.uniform(-self.noise, self.noise, (len(color), 1))
        results["points"].color = color.clip(0, 1) * (
            np.random.rand(len(color), 1) >= self.drop_ratio
        )
        return results


@TRANSFORMS.register_module()
class ChromaticAugment(BaseTransform):
    """Point Transformer's four changes to colours that run from 0 to 1.

    Args:
        contrast_prob: The chance of blending with the colours stretched to the full range.
        shift: The greatest offset of each channel, applied with `prob`.
        noise_std: The spread of each value's noise, applied with `prob`.
        hue: The greatest turn of the hue, in whole circles.
        saturation: The greatest relative change of the saturation.
    """

    def __init__(
        self,
        contrast_prob: float = 0.2,
        shift: float = 0.05,
        noise_std: float = 0.005,
        prob: float = 0.95,
        hue: float = 0.5,
        saturation: float = 0.2,
    ) -> None:
        self.contrast_prob = contrast_prob
        self.shift = shift
        self.noise_std = noise_std
        self.prob = prob
        self.hue = hue
        self.saturation = saturation

    def transform(self, results: Sample) -> Sample:
        color = _unit_color(results)
        if np.random.rand() < self.contrast_prob:
            spread = np.ptp(color, axis=0)
            stretched = np.divide(color - color.min(0), spread, out=color.copy(), where=spread > 0)
            color = color + np.random.rand() * (stretched - color)
        if np.random.rand() < self.prob:
            color = color + np.random.uniform(-self.shift, self.shift, 3)
        if np.random.rand() < self.prob:
            color = color + np.random.normal(0, self.noise_std, color.shape)

        hsv = cv2.cvtColor(color.clip(0, 1).astype(np.float32)[None], cv2.COLOR_RGB2HSV)
        hsv[..., 0] = (hsv[..., 0] + 360 * np.random.uniform(-self.hue, self.hue)) % 360
        gain = 1 + np.random.uniform(-self.saturation, self.saturation)
        hsv[..., 1] = (hsv[..., 1] * gain).clip(0, 1)
        results["points"].color = cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)[0].clip(0, 1)
        return results
