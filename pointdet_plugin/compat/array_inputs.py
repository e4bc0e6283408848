"""Given an array, mmdet3d's inference functions ignore `use_dim`, and refuse files from then on.

They swap `LoadPointsFromDict` into the model's own config.
"""

from functools import wraps
from typing import Any

from mmdet3d.datasets.transforms import LoadPointsFromDict, LoadPointsFromFile


def install() -> None:
    from_array = LoadPointsFromDict.transform

    @wraps(from_array)
    def transform(self: LoadPointsFromDict, results: dict[str, Any]) -> dict[str, Any]:
        if "points" not in results:
            return LoadPointsFromFile.transform(self, results)
        width = results["points"].shape[-1]
        # Indexing also copies: later steps change the points in place.
        columns = self.use_dim if width == self.load_dim else list(range(width))
        results["points"] = results["points"][:, columns]
        return from_array(self, results)

    LoadPointsFromDict.transform = transform
