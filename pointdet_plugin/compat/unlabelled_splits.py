"""The indoor detection datasets crash on a split with no labels, such as ScanNet's test scans."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from mmdet3d.datasets import Det3DDataset, ScanNetDataset, SUNRGBDDataset

Parser = Callable[[Det3DDataset, dict[str, Any]], dict[str, Any]]


def _with_defaults(parse: Parser) -> Parser:
    @wraps(parse)
    def parse_data_info(self: Det3DDataset, info: dict[str, Any]) -> dict[str, Any]:
        absent = {"instances": [], "pts_instance_mask_path": "", "pts_semantic_mask_path": ""}
        info = parse(self, absent | info)
        info.setdefault("lidar_path", info["lidar_points"]["lidar_path"])  # names the scene
        return info

    return parse_data_info


def install() -> None:
    for dataset in (ScanNetDataset, SUNRGBDDataset):
        dataset.parse_data_info = _with_defaults(dataset.parse_data_info)
