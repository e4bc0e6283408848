"""mmdet3d's inferencers know one loader by name, and repeat earlier results with each input."""

from functools import wraps
from typing import Any

from mmdet3d.apis import Base3DInferencer, LidarDet3DInferencer, LidarSeg3DInferencer


def install() -> None:
    find_step, infer = Base3DInferencer._get_transform_idx, Base3DInferencer.__call__

    @wraps(find_step)
    def find_any_loader(self: Base3DInferencer, pipeline: Any, name: str) -> int:
        position = find_step(self, pipeline, name)
        is_missing = position < 0 and name == "LoadPointsFromFile"
        return find_step(self, pipeline, "LoadScan") if is_missing else position

    @wraps(infer)
    def infer_once_each(
        self: Base3DInferencer, inputs: Any, batch_size: int = 1, *args: Any, **kwargs: Any
    ) -> dict[str, list]:
        listed = self._inputs_to_list(inputs)
        results: dict[str, list] = {"predictions": [], "visualization": []}
        for start in range(0, len(listed), batch_size):
            batch = infer(self, listed[start : start + batch_size], batch_size, *args, **kwargs)
            for name, values in results.items():
                values += batch[name]
        return results

    Base3DInferencer._get_transform_idx = find_any_loader
    for inferencer in (LidarDet3DInferencer, LidarSeg3DInferencer):
        inferencer.__call__ = infer_once_each
