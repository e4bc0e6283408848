import pytest
from mmdet3d.registry import DATASETS

from pointdet_plugin.synthesis import generate_room

from ..helpers import data_options, load_config, write_benchmark


@pytest.mark.parametrize("name", ["scannet", "sunrgbd"])
def test_boxes_of_other_classes_are_dropped(tmp_path, name):
    config = load_config(
        f"3detr_1xb8_{name}-3d", data_options(write_benchmark(tmp_path, name), name)
    )
    labels = generate_room(0, 3000, oriented=name == "sunrgbd").labels % 6
    chosen = DATASETS.get(config.val_dataloader.dataset.type).METAINFO["classes"][labels[0]]
    dataset = DATASETS.build(config.val_dataloader.dataset | {"metainfo": {"classes": [chosen]}})
    truth = dataset[0]["data_samples"].eval_ann_info
    assert truth["gt_labels_3d"].tolist() == [0] * (labels == labels[0]).sum()
    assert len(truth["gt_bboxes_3d"]) == len(truth["gt_labels_3d"]) < len(labels)
