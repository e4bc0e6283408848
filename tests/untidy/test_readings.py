"""Units and up axes that nobody stated, and scans with too few points."""

import re

import numpy as np
import pytest

from benchmarks import spoils
from pointdet_plugin.io import UP_AXES, Frame, read_points
from pointdet_plugin.scans import ModelInput, Preparation, prepare

from .test_layout import room

EXPECTED = ModelInput(num_points=6144)


def saved(seed, frame):
    return room(seed).points[:, :3] @ np.linalg.inv(frame.points_in(np.eye(3)))


def frame_or_advice(cloud, **options):
    try:
        return prepare(cloud, EXPECTED, **options).placement.frame
    except ValueError as error:
        return str(error)


FRAMES = [Frame(units) for units in ("ft", "in", "cm", "mm")]
FRAMES += [*(Frame(up=up) for up in UP_AXES), Frame("mm", "y"), Frame("ft", "-z")]


@pytest.mark.parametrize("frame", FRAMES, ids=str)
def test_a_room_is_read_rightly_or_refused_with_the_right_options(frame):
    options = [f"--units {frame.units}"] * (frame.units != "m")
    advice = " ".join(["try", *options, *[f"--up={frame.up}"] * (frame.up != "z")])
    results = [frame_or_advice(read_points(saved(seed, frame))) for seed in range(3)]
    assert all(
        result == frame or re.search(f"{advice}(\\.| or)", str(result)) for result in results
    )
    assert frame in results or "x" in frame.up  # which is rare, and so needs more evidence


def test_an_unknown_scale_is_refused_and_can_be_given():
    cloud = read_points(saved(0, Frame(3.0)))
    assert "try --units 3.3. If it is right as it is, add --units m" in frame_or_advice(cloud)
    assert frame_or_advice(cloud, units="3") == Frame(3.0)


def test_an_option_wins_over_the_scan_and_over_the_file():
    cloud = read_points(saved(0, Frame("ft", "y")))
    assert frame_or_advice(cloud, units="ft", up="z") == Frame("ft", "z")
    assert frame_or_advice(cloud._replace(units="mm", up="x"), units="ft", up="y") == Frame(
        "ft", "y"
    )
    with pytest.warns(UserWarning, match="Check --units: read in mm, it measures about 0.0"):
        assert frame_or_advice(cloud, units="mm") == Frame("mm")


def test_what_a_file_declares_is_taken_and_never_silently_overruled():
    cloud = read_points(saved(0, Frame("us-ft")))
    assert frame_or_advice(cloud._replace(units="us-ft")) == Frame("us-ft")
    assert "try --units mm" in frame_or_advice(read_points(cloud.xyz * 305)._replace(units="m"))


def test_a_model_that_knows_the_scan_keeps_the_default():
    def sure_of_z(scan):
        return 0.8 if scan.placement.frame.up == "z" else 0.3

    assert frame_or_advice(read_points(saved(0, Frame(up="-z"))), confidence=sure_of_z) == Frame()


def test_a_real_depth_cameras_cloud_is_not_taken_for_z_up(real_data):
    result = frame_or_advice(read_points(real_data / "formats/pcl-data/capture0001.pcd"))
    assert result == Frame(up="-y") or "try --up=-y." in result


def test_degrees_are_named():
    degrees = room(0).points[:, :3] / (75_000, 111_000, 1) + (8.55, 47.37, 410)
    assert "degrees of longitude and latitude" in frame_or_advice(read_points(degrees))


def test_too_few_points_are_named():
    few = read_points(room(0).points[:1500])
    assert "too sparse: it has 1,500 points" in frame_or_advice(few)
    assert frame_or_advice(few, any_size=True) == Frame()
    spread = np.concatenate([room(n % 4).points[:500, :3] + (7 * n, 0, 0) for n in range(8)])
    assert "points on each square metre" in frame_or_advice(read_points(spread), units="m", up="z")


def test_the_line_that_says_what_was_done():
    done = Preparation(tilt=7.21, storeys=2, strays=0.031)
    assert str(done) == "levelled by 7.2 degrees, 2 storeys, 3% strays"
    assert str(Preparation("ft", "y", strays=0.004)) == "read in ft, y up, 0.4% strays"
    assert str(Preparation()) == ""


def test_real_frames_are_seldom_refused(real_data):
    frames = [np.load(path)["points"] for path in sorted(real_data.glob("nyu/val/*.npz"))]
    assert sum(frame_or_advice(read_points(xyz)) != Frame() for xyz in frames) <= 1 < len(frames)


@pytest.mark.parametrize("spoil", [spoils.feet, spoils.y_up, spoils.z_down, spoils.misread])
def test_the_real_room_is_never_misread(real_data, spoil):
    (path,) = real_data.glob("scannet/points/*.bin")
    points = np.fromfile(path, "f4").reshape(-1, 6).astype(float)
    clean = spoils.Scene(points, None, None, np.percentile(points[:, 2], 1))
    scene = spoil(clean, np.random.default_rng(0), 0.5)
    result = frame_or_advice(read_points(scene.as_saved()))
    if not isinstance(result, str):
        assert result.points_in(scene.matrix[:, 2])[2] == pytest.approx(1, abs=0.07)
    else:
        assert "try --u" in result


@pytest.mark.parametrize("sides", [(5, 5, 0), (5, 0, 3), (5, 0, 0)])
def test_a_flat_cloud_is_not_judged(sides):
    flat = np.random.default_rng(0).random((5000, 3)) * sides
    assert frame_or_advice(read_points(flat)) == Frame()
