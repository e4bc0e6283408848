import shutil

import numpy as np
import pytest
import torch
from mmdet3d.registry import DATASETS, MODELS
from mmengine.config import Config
from mmengine.dataset import pseudo_collate
from mmengine.optim import build_optim_wrapper

from pointdet_plugin.cli import main
from pointdet_plugin.ops import count_points_in_boxes
from pointdet_plugin.preparation.custom import create_custom_data
from pointdet_plugin.preparation.votenet import create_votenet_data
from pointdet_plugin.structures import box_tensor
from pointdet_plugin.synthesis import generate_room

from ..helpers import load_config
from ..scans import write_cloud, write_json_labels, write_text_labels, write_yards, yard


def stored_scans(dataset):
    """Each scan's points, its boxes' labels, and how many points each box holds."""
    dataset = DATASETS.build(dataset)
    for number in range(len(dataset)):
        info = dataset.get_data_info(number)
        points, truth = np.fromfile(info["lidar_path"], "f4").reshape(-1, 6), info["eval_ann_info"]
        boxes = box_tensor(truth["gt_bboxes_3d"])
        yield (
            points,
            truth["gt_labels_3d"],
            count_points_in_boxes(torch.tensor(points[:, :3]), boxes),
        )


def test_the_split_is_seeded_and_the_folder_can_move(tmp_path):
    scans = write_yards(tmp_path / "scans", 10)
    reports = [create_custom_data(scans, tmp_path / f"{n}" / "set", seed=n // 2) for n in range(3)]
    assert reports[0].scans == reports[1].scans != reports[2].scans
    sizes = {split: 2 * len(names) for split, names in reports[0].scans.items()}
    assert reports[0].class_counts == {split: {"crate": n, "post": n} for split, n in sizes.items()}
    moved = shutil.move(tmp_path / "0" / "set", tmp_path / "it's moved")
    stored = list(stored_scans(Config.fromfile(moved / "config.py").test_dataloader.dataset))
    assert [bool((counts >= 500).all()) for _, _, counts in stored] == [True] * (sizes["val"] // 2)


def test_text_labels_beside_far_y_up_scans_in_millimetres(tmp_path):
    for seed in range(2):
        xyz, _, boxes, names = yard(seed)
        write_cloud(tmp_path / f"{seed}.ply", xyz[:, [0, 2, 1]] * (1e3, 1e3, -1e3) + 5e9, None)
        rows = boxes[:, [0, 2, 1, 3, 5, 4, 6]] * (1e3, 1e3, -1e3, 1e3, 1e3, 1e3, 1)
        rows[:, :3] += 5e9
        write_text_labels(tmp_path / f"{seed}.txt", rows, names)
    create_custom_data(tmp_path, tmp_path / "set", units="mm", up="y")
    config = Config.fromfile(tmp_path / "set" / "config.py")
    ((points, _, counts),) = stored_scans(config.val_dataloader.dataset)
    assert (counts >= 500).all()
    assert np.abs(points[:, :3]).max() < 3
    assert config.model.backbone.in_channels == 4


def test_the_config_scales_with_the_objects(tmp_path):
    models = {}
    for scale in (0.05, 1, 20):
        create_custom_data(write_yards(tmp_path / f"{scale}", 2, scale), tmp_path / f"set{scale}")
        config = Config.fromfile(tmp_path / f"set{scale}" / "config.py")
        lengths = config.model.backbone.unit, config.model.bbox_head.prior_size
        models[scale] = np.array([*lengths, config.training_scenes.tile_size]) / scale
    assert models[0.05] == pytest.approx(models[1], rel=0.05)
    assert models[20] == pytest.approx(models[1], rel=0.05)


def test_a_scene_of_100_m_is_cut_into_tiles(tmp_path):
    parts = [(yard(n), (4.4 * n, 0, 0, 0, 0, 0, 0)) for n in range(23)]
    xyz = np.concatenate([one[0] + at[:3] for one, at in parts])
    write_cloud(tmp_path / "hall.ply", xyz, None)
    boxes = np.concatenate([one[2] + at for one, at in parts])
    write_json_labels(tmp_path / "hall.json", boxes, [name for one, _ in parts for name in one[3]])
    report = create_custom_data(tmp_path, tmp_path / "set")
    assert "validation scores the training scans" in report.notes[0]
    stored = list(stored_scans(Config.fromfile(tmp_path / "set/config.py").val_dataloader.dataset))
    assert max(np.ptp(points[:, 0]) for points, _, _ in stored) < 11
    assert sum(int((counts >= 500).sum()) for _, _, counts in stored) >= len(boxes)


def test_the_full_size_model_takes_a_step(tmp_path):
    create_custom_data(write_yards(tmp_path / "scans", 2), tmp_path / "set", size="full")
    config = Config.fromfile(tmp_path / "set" / "config.py")
    model, batch = MODELS.build(config.model), [DATASETS.build(config.train_dataloader.dataset)[0]]
    losses = model.train_step(
        pseudo_collate(batch), build_optim_wrapper(model, config.optim_wrapper)
    )
    assert len(config.model.backbone.channels) == 5
    assert 0 < losses["proposal_loss_yaw"] < losses["loss"] < np.inf


def test_class_names_stay_text(tmp_path):
    names = {"crate": "{{fileDirname}} \\ '\"", "post": "{{$HOME}} Tür 椅子 DATA_ROOT"}
    create_custom_data(write_yards(tmp_path / "scans", 2, rename=names), tmp_path / "set")
    dataset = DATASETS.build(Config.fromfile(tmp_path / "set/config.py").val_dataloader.dataset)
    assert set(dataset.metainfo["classes"]) == set(names.values())


def test_empty_boxes_and_unlabelled_scans_are_reported(tmp_path, capsys):
    scans = write_yards(tmp_path / "scans", 3)
    (scans / "labels" / "yard2.json").unlink()
    boxes = yard(1)[2]
    boxes[1:, 2] += 9
    write_json_labels(scans / "labels" / "yard1.json", boxes, yard(1)[3])
    main(["create-data", "custom", str(scans), "--out", str(tmp_path / "set")])
    printed = capsys.readouterr().out
    assert "3 boxes hold no points" in printed
    assert "having no labels: yard2.ply" in printed
    with pytest.raises(SystemExit, match="already holds a data set"):
        main(["create-data", "custom", str(scans), "--out", str(tmp_path / "set")])
    (scans / "labels" / "yard0.json").unlink()
    with pytest.raises(ValueError, match="3 of 4 boxes hold no points"):
        create_custom_data(scans, tmp_path / "other")


def held_in_votenet_form(points, rows):
    """As VoteNet's own box: half sizes, turned by minus the heading."""
    offsets = points[:, None, :3] - rows[:, :3]
    cos, sin = np.cos(-rows[:, 6]), np.sin(-rows[:, 6])
    x, y = (
        cos * offsets[..., 0] + sin * offsets[..., 1],
        cos * offsets[..., 1] - sin * offsets[..., 0],
    )
    return (np.abs(np.stack([x, y, offsets[..., 2]], axis=-1)) <= rows[:, 3:6]).all(-1).sum(0)


def check_sunrgbd(folder, out):
    report = create_votenet_data([folder], out)
    for split, names in report.scans.items():
        settings = {"data_root": str(out), "ann_file": f"sunrgbd_infos_{split}.pkl"}
        dataset = load_config("3detr_1xb8_sunrgbd-3d").val_dataloader.dataset | settings
        for name, (_, labels, counts) in zip(names, stored_scans(dataset), strict=True):
            rows = np.load(folder / f"{name}_bbox.npy").reshape(-1, 8)
            before = held_in_votenet_form(np.load(folder / f"{name}_pc.npz")["pc"], rows)
            assert (counts.tolist(), labels.tolist()) == (before.tolist(), rows[:, 7].tolist())
    return report


def test_votenets_sunrgbd_folder(tmp_path):
    for seed, name in enumerate(["005050", "005051"]):
        room = generate_room(seed, 3000, oriented=True)
        np.savez(tmp_path / f"{name}_pc.npz", pc=room.points)
        rows = np.column_stack([room.boxes * (1, 1, 1, 0.5, 0.5, 0.5, -1), room.labels % 10])
        np.save(tmp_path / f"{name}_bbox.npy", rows)
    assert check_sunrgbd(tmp_path, tmp_path / "out").scans == {
        "train": ["005051"],
        "val": ["005050"],
    }


def test_real_sunrgbd_frames(real_data, tmp_path):
    report = check_sunrgbd(real_data / "sunrgbd_votenet", tmp_path)
    assert [len(names) for names in report.scans.values()] == [1, 5]


def test_votenets_scannet_folder(tmp_path):
    folder, room = tmp_path / "scannet_train_detection_data", generate_room(0, 3000)
    folder.mkdir()
    for name in ("scene0", "scene1"):
        np.save(folder / f"{name}_vert.npy", room.points)
        np.save(folder / f"{name}_bbox.npy", np.column_stack([room.boxes[:2, :6], (5, 39)]))
    with pytest.raises(ValueError, match="--splits"):
        create_votenet_data([folder], tmp_path / "out")
    (tmp_path / "meta_data").mkdir()
    for split, name in (("train", "scene0"), ("val", "scene1")):
        (tmp_path / "meta_data" / f"scannetv2_{split}.txt").write_text(f"{name}\n")
    assert create_votenet_data([folder], tmp_path / "out").class_counts["val"] == {
        "chair": 1,
        "garbagebin": 1,
    }
    dataset = load_config("3detr_1xb8_scannet-3d").val_dataloader.dataset
    ((points, labels, counts),) = stored_scans(dataset | {"data_root": str(tmp_path / "out")})
    assert (np.array_equal(points, room.points), labels.tolist()) == (True, [2, 17])
    assert (counts > 0).all()
