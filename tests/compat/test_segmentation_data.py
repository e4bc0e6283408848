import numpy as np
import pytest
from mmdet3d.evaluation import SegMetric
from mmdet3d.registry import DATASETS

from pointdet_plugin.synthesis import generate_room

from ..helpers import FOLDED, load_config, write_benchmark

STOCK = "mmdet3d::pointnet2/pointnet2_ssg_2xb16-cosine-200e_scannet-seg.py"
# What `write_benchmark` makes of each generated class.
SCANNET_NAMES = ("cabinet", "bed", "chair", "sofa", "table", "door", "floor", "wall")


@pytest.fixture(autouse=True)
def scannet(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_benchmark(tmp_path / "data" / "scannet", "scannet")


@pytest.mark.parametrize("config", [STOCK, "ptv1_4xb4_scannet-seg"])
@pytest.mark.parametrize("classes", [None, ["floor", "sofa", "wall"]])
def test_a_perfect_model_scores_one(config, classes):
    options = {"test_dataloader.dataset.metainfo.classes": classes} if classes else {}
    dataset = DATASETS.build(load_config(config, options).test_dataloader.dataset)
    names = list(dataset.metainfo["classes"])
    assert len(SCANNET_NAMES) == FOLDED.max() + 1
    table = np.array([names.index(name) if name in names else 0 for name in SCANNET_NAMES])

    metric = SegMetric()
    metric.dataset_meta = dataset.metainfo
    sample = dataset[0]["data_samples"].to_dict()
    sample["pred_pts_seg"] = {
        "pts_semantic_mask": table[FOLDED][generate_room(0, 3000).point_labels]
    }
    metric.process({}, [sample])
    scores = metric.evaluate(1)
    assert scores["miou"] == scores["floor"] == scores["wall"] == 1


def test_the_stock_config_finds_its_scene_indices():
    assert len(DATASETS.build(load_config(STOCK).train_dataloader.dataset)) == 2


def test_without_scene_indices_every_scene_is_used():
    assert (
        len(DATASETS.build(load_config("ptv1_4xb4_scannet-seg").train_dataloader.dataset)) == 2 * 6
    )
