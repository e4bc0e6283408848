import math

import numpy as np
import pytest
import torch
from matplotlib.image import imread

from pointdet_plugin.ops import points_in_boxes
from pointdet_plugin.synthesis import generate_room
from pointdet_plugin.visualization import Panel, write_picture
from pointdet_plugin.visualization.panel import PALETTE, box_edges

BOX = np.array([[1, 2, 0.5, 3, 1, 1, math.radians(30)]])


def test_the_edges_of_a_turned_box_enclose_its_points():
    edges = box_edges(BOX)[0]
    lengths = np.linalg.norm(edges[:, 0] - edges[:, 1], axis=1)
    assert sorted(lengths) == pytest.approx([1] * 8 + [3] * 4)
    for scale, inside in ((0.99, True), (1.01, False)):
        corners = BOX[0, :3] + scale * (edges[:, 0] - BOX[0, :3])
        assert (points_in_boxes(torch.tensor(corners), torch.tensor(BOX)) == inside).all()


@pytest.mark.parametrize("colored", [True, False])
def test_a_box_is_drawn_in_its_own_panel_whatever_its_name(tmp_path, colored):
    points = generate_room(0, 2000).points
    panels = [Panel("$\\", [r"$\oops$"] * 4, BOX, np.array([3])), Panel("", [])]
    write_picture(
        tmp_path / "a.png", points[:, :3], np.ones((2000, 3)) if colored else None, panels
    )
    in_box_color = np.abs(imread(tmp_path / "a.png")[..., :3] - PALETTE[3]).max(-1) < 0.05
    left, right = np.array_split(in_box_color, 2, axis=1)
    assert left.sum() > 200
    assert right.sum() == 0
