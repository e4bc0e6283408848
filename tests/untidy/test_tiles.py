import math

import numpy as np
import pytest

from pointdet_plugin.scans.density import Surface
from pointdet_plugin.scans.levelling import wall_yaw
from pointdet_plugin.scans.patches import Patches
from pointdet_plugin.scans.tiles import tiles
from pointdet_plugin.synthesis import generate_room


@pytest.mark.parametrize("seed", range(8))
def test_each_point_has_one_tile_that_also_holds_its_surroundings(seed):
    rng = np.random.default_rng(seed)
    xyz = (rng.random((3000, 3)) * rng.uniform(1, 45, 3)).astype("f4")
    pieces = list(tiles(xyz, size=10, overlap=3))
    owned = np.concatenate([tile.rows[tile.own] for tile in pieces])
    assert sorted(owned) == list(range(len(xyz)))
    for tile in pieces:
        assert np.ptp(xyz[tile.rows, :2], axis=0).max() <= 10.3
        gaps = np.abs(xyz[:, None, :2] - xyz[tile.rows[tile.own][:20], :2]).max(-1).min(1)
        assert set(np.flatnonzero(gaps < 1.49)) <= set(tile.rows)


def test_strays_do_not_tile_a_room():
    xyz = np.concatenate([generate_room(0, 5000).points[:, :3], [(900, 0, 0), (0, -1e9, 0)]])
    (tile,) = tiles(xyz, size=10, overlap=3, min_points=32)
    assert len(tile.rows) == 5000


def test_a_crowd_around_the_scanner_is_thinned():
    rng = np.random.default_rng(0)
    floor, crowd = rng.random((20000, 3)) * (5, 5, 0), rng.random((200000, 3)) * (0.5, 0.5, 0)
    surface = Surface.of(np.concatenate([floor, crowd]).astype("f4"), 0.25)
    assert surface.area == pytest.approx(25)
    assert (surface.order[:2000] >= len(floor)).mean() < 0.05


@pytest.mark.parametrize("degrees", [0, 20, -37])
def test_the_walls_angle(degrees):
    x, y, z = generate_room(1, 6000).points[:, :3].T
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    turned = np.column_stack([x * cos - y * sin, x * sin + y * cos, z])
    assert math.degrees(wall_yaw(Patches.of(turned, 0.2))) == pytest.approx(degrees, abs=1.01)
