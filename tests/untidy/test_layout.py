"""Levelling, strays, floors and storeys, against what was done to generated rooms."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial import KDTree

from benchmarks import spoils
from pointdet_plugin.io import Frame, read_points
from pointdet_plugin.scans import ModelInput, PreparedScan


@cache
def room(seed, **options):
    return spoils.generated((3, seed), 12_000, **options)


def prepared(points, **settings):
    return PreparedScan(read_points(points), Frame(), ModelInput(**settings))


def is_kept(scan):
    return np.isin(np.arange(len(scan.xyz)), scan.kept)


def sheet(corner, sides, count, seed=0):
    rng = np.random.default_rng(seed)
    return corner + rng.random((count, 3)) * sides + rng.normal(0, 0.003, (count, 3))


@pytest.mark.parametrize("seed", range(4))
def test_a_clean_room_is_left_as_it_is(seed):
    done = prepared(room(seed).points).preparation
    assert (done.tilt, done.storeys) == (0, 1)
    assert done.strays < 0.002


@pytest.mark.parametrize("single_view", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_a_tilt_is_found(seed, single_view):
    clean = room(seed, single_view=single_view, oriented=True)
    scene = spoils.tilt(clean, np.random.default_rng(seed), 0.3 + 0.5 * seed)
    cosine = prepared(scene.as_saved()).placement.rotation[2] @ scene.matrix[:, 2]
    assert np.degrees(np.arccos(cosine)) < (
        2.5 if single_view else 0.8
    )  # views slope by themselves


def test_two_walls_level_a_view_with_no_floor():
    walls = np.concatenate([sheet(0, (3, 0, 2), 4000), sheet(0, (0, 3, 2), 4000)])
    scene = spoils.tilt(spoils.Scene(walls, None, None), np.random.default_rng(0), 0.6)
    done = prepared(scene.as_saved()).preparation
    assert (done.tilt, done.strays) == (pytest.approx(12, abs=0.3), 0)


@pytest.mark.parametrize("spoil", [*spoils.STRAYS[:4], spoils.landing], ids=lambda f: f.__name__)
@pytest.mark.parametrize("seed", range(4))
def test_strays_are_set_aside_and_the_room_is_not(spoil, seed):
    scene = spoil(room(seed), np.random.default_rng(seed), 0.25 * (seed + 1))
    kept, xyz = is_kept(prepared(scene.points)), scene.points[:, :3]
    gaps = KDTree(room(seed).points[:, :3]).query(xyz)[0]
    assert kept[gaps == 0].mean() > 0.997
    assert np.percentile(xyz[kept, 2], 0.5) > -0.08
    assert kept[gaps > 1.5].sum() <= 0.1 * (gaps > 0).sum()


def test_rows_at_the_origin_are_no_returns():
    scene = spoils.no_returns(room(0), None, 1)
    scan = prepared(scene.as_saved())
    assert np.abs(scan.xyz).max() < 6
    assert scan.preparation.strays == pytest.approx(1 / 11, abs=0.002)


REAL = {
    "a far, sparse wall": sheet((-3, 9, 0), (6, 0, 2.4), 250),
    "a pole": sheet((9, 0, 0), (0, 0, 3), 60),
    "the next room": room(1).points[::4, :3] + (9, 0, 0),
    "a lower wing": room(1).points[::7, :3] + (9, 0, -1.2),
}


@pytest.mark.parametrize("part", REAL.values(), ids=REAL)
def test_thin_and_distant_surfaces_stay(part):
    open_on_one_side = np.concatenate([room(0).points[:, :3], sheet((-4, -4, 0), (8, 8, 0), 6000)])
    walls = (open_on_one_side[:, 2] > 0.05) & (open_on_one_side[:, :2].max(axis=1) > 0.5)
    kept = is_kept(prepared(np.concatenate([part, open_on_one_side[~walls]])))
    assert kept[: len(part)].mean() > 0.9


def test_a_bed_is_not_taken_for_the_floor():
    top, side = sheet((0, 0, 0.55), (1.6, 2, 0), 6000), sheet(0, (1.6, 0, 0.55), 2000)
    wall, floor = sheet((0, 2, 0.55), (2.5, 0, 1), 3000), sheet((0, -0.4, 0), (0.5, 0.4, 0), 200)
    for parts in ([top, side, wall], [top, side, wall, floor]):
        assert prepared(np.concatenate(parts)).preparation.strays == 0


@pytest.mark.parametrize("count", [2, 3, 4])
@pytest.mark.parametrize("ceilings", [False, True])
def test_each_storey_gets_its_own_points(count, ceilings):
    parts = []
    for number in range(count):
        xyz = room(number).points[:, :3]
        low, high = xyz.min(0), xyz.max(0)
        ceiling = sheet((*low[:2], 2.9), (*(high - low)[:2], 0), 4000 * ceilings)
        parts.append(np.concatenate([xyz, ceiling]) + np.array([0, 0, 3.15 * number]))
    owners = np.repeat(range(count), list(map(len, parts)))
    storeys = prepared(np.concatenate(parts)).storeys
    assert len(storeys) == count
    for number, storey in enumerate(storeys):
        assert (owners[storey.rows] == number).all()
        assert len(storey.rows) > 0.98 * len(parts[number])


def test_a_high_hall_with_a_wardrobe_is_one_storey():
    walls = [sheet((0, y, 0), (8, 0, 5), 8000) for y in (0, 6)]
    levels = [sheet((0, 0, z), (8, 6, 0), 10000) for z in (0, 5)]
    wardrobe = sheet((1, 0, 2.3), (3, 0.7, 0), 500), sheet((1, 0.7, 0), (3, 0, 2.3), 1500)
    assert prepared(np.concatenate([*walls, *levels, *wardrobe])).preparation.storeys == 1


def test_a_split_level_is_flattened_and_boxes_pass_there_and_back():
    crates = [sheet((x, 2, z), (0.6, 0, 0.6), 500) for x, z in ((1, 0), (6, 0.4))]
    floors = sheet(0, (4, 4, 0), 5000), sheet((4, 0, 0.4), (4, 4, 0), 5000)
    scan = prepared(np.concatenate([*crates, *floors]))
    (piece,) = scan.pieces()
    assert_allclose(np.percentile(piece.points[piece.rows >= 1000, 2], (10, 90)), 0, atol=0.03)
    boxes = np.array([(1.3, 2, 0.3, 0.6, 0.6, 0.6, 0), (6.3, 2, 0.7, 0.6, 0.6, 0.6, 1)])
    own = piece.boxes_in(scan.placement.boxes_in(boxes))
    assert_allclose(own[:, 2], 0.3, atol=0.03)
    assert_allclose(scan.placement.boxes_out(piece.boxes_out(own))[0], boxes, atol=1e-6)


def test_a_table_top_is_tidied_at_its_own_scale():
    rng = np.random.default_rng(0)
    scene = spoils.tilt(spoils.glossy_floor(room(0), rng, 0.5), rng, 0.5)
    full, small = prepared(scene.as_saved()[:, :3]), scene.as_saved()[:, :3] / 8
    done = prepared(small, voxel_size=0.25 / 8, height=0.3).preparation
    assert (done.tilt, done.strays) == pytest.approx((10, 0.047), rel=0.08)
    assert done.strays == pytest.approx(full.preparation.strays)


def test_as_is_changes_nothing():
    scene = spoils.untidy(room(0), np.random.default_rng(0), 1)._replace(zeros=0)
    assert str(prepared(scene.as_saved(), as_is=True).preparation) == ""
