"""Height above the floor, as a feature."""

import numpy as np
import torch
from mmcv.transforms import BaseTransform
from mmdet3d.registry import TRANSFORMS

from .selection import Sample

FLOOR_PERCENTILE = 0.99  # as in VoteNet


@TRANSFORMS.register_module()
class AddHeight(BaseTransform):
    """Inserts the channel of `LoadPointsFromFile(shift_height=True)`, but later in a pipeline.

    At loading, a scan is not yet levelled, and one NaN would spoil every point's height.

    Args:
        unit: The length that the height is measured in.
    """

    def __init__(self, unit: float = 1.0) -> None:
        self.unit = unit

    def transform(self, results: Sample) -> Sample:
        points = results["points"]
        values, attributes = points.tensor, dict(points.attribute_dims or {})
        height = values[:, 2:3] - float(np.percentile(values[:, 2].numpy(), FLOOR_PERCENTILE))
        attributes = {name: (np.array(dims) + 1).tolist() for name, dims in attributes.items()}
        values = torch.cat([values[:, :3], height / self.unit, values[:, 3:]], dim=1)
        results["points"] = type(points)(values, values.shape[1], attributes | {"height": 3})
        return results
