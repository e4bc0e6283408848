import numpy as np
import pytest
import torch
from mmdet3d.registry import TRANSFORMS
from mmdet3d.structures import DepthPoints

from pointdet_plugin.datasets.transforms import (
    AddHeight,
    ChromaticAugment,
    DropNonFinitePoints,
    JitterPointColor,
    LoadScan,
    RandomBallCrop,
    RandomCuboidCrop,
    RandomVoxelSample,
    SeededPointSample,
    ShiftPointColor,
)
from pointdet_plugin.structures import box_tensor, depth_boxes
from pointdet_plugin.synthesis import generate_room


def room_sample(shift=0.0, box_count=None):
    points, boxes, *_ = map(torch.from_numpy, generate_room(0, 4000))
    points[:, :3] += shift
    boxes[:, :3] += shift
    return {
        "points": DepthPoints(points, points_dim=6, attribute_dims={"color": [3, 4, 5]}),
        "pts_semantic_mask": np.arange(len(points)),
        "gt_bboxes_3d": depth_boxes(boxes[:box_count]),
        "gt_labels_3d": np.arange(len(boxes[:box_count])),
    }


def assert_masks_follow_points(result, whole):
    assert torch.equal(result["points"].tensor, whole["points"].tensor[result["pts_semantic_mask"]])


@pytest.mark.parametrize("shift", [0.0, -50.0])
def test_cuboid_keeps_exactly_the_boxes_centred_in_the_crop(shift):
    whole, dropped = room_sample(shift), 0
    all_boxes = box_tensor(whole["gt_bboxes_3d"])
    for _ in range(30):
        result = RandomCuboidCrop(min_points=800)(room_sample(shift))
        low, high = result["points"].coord.aminmax(dim=0)
        centred = ((all_boxes[:, :3] >= low) & (all_boxes[:, :3] <= high)).all(1)
        inside = ((whole["points"].coord >= low) & (whole["points"].coord <= high)).all(1)
        assert 800 <= len(result["points"]) == inside.sum()
        assert result["gt_labels_3d"].tolist() == centred.nonzero()[:, 0].tolist() != []
        assert torch.equal(box_tensor(result["gt_bboxes_3d"]), all_boxes[centred])
        assert_masks_follow_points(result, whole)
        dropped += (~centred).sum()
    assert dropped > 30


def test_cuboid_crops_a_scene_without_boxes():
    assert 800 <= len(RandomCuboidCrop(min_points=800)(room_sample(box_count=0))["points"]) < 4000


@pytest.mark.parametrize("min_points", [4000, 4001])
def test_cuboid_leaves_a_small_scene_whole(min_points):
    assert len(RandomCuboidCrop(min_points, (0.5, 0.6))(room_sample())["points"]) == 4000


@pytest.mark.parametrize("count", [1000, 9000])
def test_seeded_sampling_repeats_and_wastes_no_point(count):
    first, second = (SeededPointSample(count)(room_sample()) for _ in range(2))
    assert torch.equal(first["points"].tensor, second["points"].tensor)
    assert len(first["points"]) == count
    assert len(set(first["pts_semantic_mask"])) == min(count, 4000)
    assert_masks_follow_points(first, room_sample())


def test_non_finite_points_are_dropped_with_their_labels():
    sample = room_sample()
    sample["points"].tensor[[3, 7], [0, 4]] = torch.tensor([torch.nan, torch.inf])
    result = DropNonFinitePoints()(sample)
    assert set(range(4000)) - set(result["pts_semantic_mask"]) == {3, 7}
    assert_masks_follow_points(result, room_sample())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "holds no points"),
        (bytes(28), "is not whole rows of load_dim=6"),
        (bytes(25), "is not whole rows of load_dim=6"),
        (np.full(12, np.nan, np.float32).tobytes(), "holds no finite points"),
    ],
)
def test_an_unusable_file_is_named(tmp_path, content, message):
    (tmp_path / "hall.bin").write_bytes(content)
    sample = {"lidar_points": {"lidar_path": str(tmp_path / "hall.bin")}}
    with pytest.raises(ValueError, match=rf"hall\.bin {message}"):
        DropNonFinitePoints()(LoadScan("DEPTH")(sample))


def test_colour_is_shifted_and_scaled():
    result = ShiftPointColor((100, 90, 80), 256)(room_sample())
    expected = (room_sample()["points"].color - torch.tensor([100, 90, 80])) / 256
    assert torch.equal(result["points"].color, expected)


def test_jitter_stays_in_range_and_blackens_its_share():
    sample = ShiftPointColor((0, 0, 0), 255)(room_sample())
    before = sample["points"].tensor.clone()
    points = JitterPointColor()(sample)["points"]
    black = (points.color == 0).all(1)
    assert black.float().mean().item() == pytest.approx(0.3, abs=0.03)
    assert 0.01 < (points.color - before[:, 3:])[~black].abs().max() <= 0.275
    assert torch.equal(points.coord, before[:, :3])
    with pytest.raises(ValueError, match="from 0 to 1"):
        JitterPointColor()(room_sample())


def test_dropped_points_leave_the_evaluation_labels_too():
    sample = room_sample() | {"eval_ann_info": {"pts_semantic_mask": np.arange(4000)}}
    sample["points"].tensor[0, 0] = torch.nan
    assert DropNonFinitePoints()(sample)["eval_ann_info"]["pts_semantic_mask"].tolist() == list(
        range(1, 4000)
    )


def test_voxel_sampling_keeps_one_random_point_of_each_voxel():
    whole = room_sample()
    cells = ((whole["points"].coord - whole["points"].coord.amin(0)) / 0.5).floor()
    first, second = (RandomVoxelSample(0.5)(room_sample()) for _ in range(2))
    assert torch.equal(cells[first["pts_semantic_mask"]], cells.unique(dim=0))
    assert (first["pts_semantic_mask"] != second["pts_semantic_mask"]).mean() > 0.5
    assert_masks_follow_points(first, whole)


def test_ball_crop_keeps_the_nearest_points():
    whole, result = room_sample(), RandomBallCrop(1500)(room_sample())
    distances = (whole["points"].coord - result["points"].coord[0]).norm(dim=1)
    assert set(result["pts_semantic_mask"]) == set(distances.argsort()[:1500].tolist())
    assert_masks_follow_points(result, whole)
    assert len(RandomBallCrop(5000)(room_sample())["points"]) == 4000


def test_chromatic_changes():
    def augmented(**settings):
        sample = ShiftPointColor((0, 0, 0), 255)(room_sample())
        still = {"contrast_prob": 0, "prob": 0, "hue": 0, "saturation": 0}
        return ChromaticAugment(**still | settings)(sample)["points"].color

    before = room_sample()["points"].color / 255
    assert (augmented() - before).abs().max() < 1e-5
    turned = augmented(hue=0.5)
    assert (turned.amax(1) - before.amax(1)).abs().max() < 1e-5 < (turned - before).abs().mean()
    assert (augmented(contrast_prob=1).std(0) > before.std(0)).all()
    assert 0 < (augmented(prob=1) - before).abs().max() < 0.08


def test_stretching_one_colour_gives_no_nan():
    sample = room_sample()
    sample["points"].tensor[:, 3:] = 0.5
    assert ChromaticAugment(contrast_prob=1)(sample)["points"].color.isfinite().all()


def test_height_goes_between_xyz_and_colour():
    values = torch.rand(1000, 6)
    values[:, 2] = torch.cat([torch.full((500,), -1.5), torch.rand(500)])
    points = DepthPoints(values, points_dim=6, attribute_dims={"color": [3, 4, 5]})
    points = AddHeight()({"points": points})["points"]
    assert torch.equal(points.height, values[:, 2] + 1.5)
    assert torch.equal(points.color, values[:, 3:])


@pytest.mark.parametrize(
    ("side", "density", "count"), [(2, 20, 500), (10, 20, 2000), (10, 900, 20000)]
)
def test_a_large_scan_keeps_its_density(side, density, count):
    points = DepthPoints(torch.rand(20000, 3) * torch.tensor([side, side, 0]))
    sampler = SeededPointSample(500, min_density=density)
    assert len(sampler({"points": points})["points"]) == count


@pytest.mark.parametrize("count", [30, 80])
def test_our_point_sample_draws_what_the_stock_one_does(count):
    points, results = DepthPoints(torch.rand(50, 4), 4, {"height": 3}), []
    for kind in ("PointSample", "RandomPointSample"):
        np.random.seed(0)
        sample = {"points": points, "pts_semantic_mask": np.arange(50)}
        results.append(TRANSFORMS.build({"type": kind, "num_points": count})(sample))
    assert torch.equal(*(result["points"].tensor for result in results))
    assert np.array_equal(*(result["pts_semantic_mask"] for result in results))
    assert results[1]["points"].attribute_dims == {"height": 3}
