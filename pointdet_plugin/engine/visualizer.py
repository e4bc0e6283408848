"""The visualiser of our configs."""

from pathlib import Path
from typing import Any

import numpy as np
from mmdet3d.registry import VISUALIZERS
from mmdet3d.structures import Det3DDataSample
from mmengine.visualization import Visualizer

from ..visualization import write_picture
from .predictions import found_in


@VISUALIZERS.register_module()
class ScanVisualizer(Visualizer):
    """Logs as `Visualizer` does. For mmdet3d's inferencers it draws to a file, with no display."""

    def add_datasample(
        self,
        name: str,
        data_input: dict[str, np.ndarray],
        data_sample: Det3DDataSample,
        pred_score_thr: float = 0.3,
        o3d_save_path: str | None = None,
        **_: Any,
    ) -> None:
        if o3d_save_path:
            found = found_in(data_sample.to("cpu"), self.dataset_meta["classes"])
            xyz = data_input["points"][:, :3]
            write_picture(Path(o3d_save_path), xyz, None, [found.above(pred_score_thr)])
