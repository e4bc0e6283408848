"""Keeps the parts of a sample in step when some of its points are chosen."""

from typing import Any

import numpy as np

Sample = dict[str, Any]
PER_POINT_KEYS = ("points", "pts_instance_mask", "pts_semantic_mask")


def select_points(sample: Sample, rows: np.ndarray) -> Sample:
    for holder in (sample, sample.get("eval_ann_info") or {}):
        for key in PER_POINT_KEYS:
            if holder.get(key) is not None:
                holder[key] = holder[key][rows]
    return sample
