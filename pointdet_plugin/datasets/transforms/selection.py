"""Keeps the parts of a sample in step when some of its points are chosen."""

from typing import Any

import numpy as np

from ...structures import index_points

Sample = dict[str, Any]
MASK_KEYS = ("pts_instance_mask", "pts_semantic_mask")


def select_points(sample: Sample, rows: np.ndarray) -> Sample:
    sample["points"] = index_points(sample["points"], rows)
    for holder in (sample, sample.get("eval_ann_info") or {}):
        for key in MASK_KEYS:
            if holder.get(key) is not None:
                holder[key] = holder[key][rows]
    return sample
