"""A scan seen from above one corner, with labelled boxes."""

import math
from collections.abc import Sequence
from itertools import combinations, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from ..files import written_whole
from ..ops import points_in_boxes
from ..ops.boxes import turned

AZIMUTH, ELEVATION = math.radians(25), math.radians(52)
RIGHT = np.array([math.cos(AZIMUTH), math.sin(AZIMUTH), 0])
AHEAD = np.array([-math.sin(AZIMUTH), math.cos(AZIMUTH), 0])
SCREEN = np.stack([RIGHT, AHEAD * math.sin(ELEVATION) + (0, 0, math.cos(ELEVATION))], axis=1)

CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
EDGES = [(a, b) for a, b in combinations(range(8), 2) if (a ^ b).bit_count() == 1]
# tab20's strong colours, then its pale ones.
PALETTE = colormaps["tab20"]([*range(0, 20, 2), *range(1, 20, 2)])
BACKGROUND = "#14171c"
DARKEST = 0.22  # black points would vanish in the background


class Panel(NamedTuple):
    title: str
    boxes: np.ndarray  # (K, 7)
    labels: np.ndarray  # (K,)
    captions: Sequence[str]  # one for each box


def box_edges(boxes: np.ndarray) -> np.ndarray:
    """(K, 12, 2, 3): both ends of each edge."""
    centre, size, yaw = torch.from_numpy(boxes.astype(float))[:, None].split((3, 3, 1), dim=-1)
    return (centre + turned(torch.from_numpy(CORNERS) * size, yaw)).numpy()[:, EDGES]


def _in_view(xyz: np.ndarray) -> np.ndarray:
    """False for the ceiling and the near walls, which would hide the room."""
    height, across, depth = xyz[:, 2] - np.percentile(xyz[:, 2], 1), xyz @ RIGHT, xyz @ AHEAD
    strips = np.unique(np.floor(across / 0.15), return_inverse=True)[1]
    front, top = np.full(strips.max() + 1, np.inf), np.zeros(strips.max() + 1)
    np.minimum.at(front, strips, depth)
    in_front = depth < front[strips] + 0.4
    np.maximum.at(top, strips[in_front], height[in_front])
    return (height < 2.3) & ~(in_front & (top[strips] > 1.3) & (height > 0.1))


def _draw_boxes(axes: Axes, panel: Panel) -> None:
    outlines = box_edges(panel.boxes) @ SCREEN
    for edges, label, caption in zip(outlines, panel.labels, panel.captions, strict=True):
        color = PALETTE[label % len(PALETTE)]
        axes.add_collection(LineCollection(list(edges), colors=[color], linewidths=1.2))
        x, y = edges[..., 0].mean(), edges[..., 1].max()
        plate = {"facecolor": color, "linewidth": 0, "pad": 1.2}
        axes.text(x, y, caption, size=7, ha="center", va="bottom", bbox=plate, parse_math=False)


def write_picture(
    path: Path, xyz: np.ndarray, rgb: np.ndarray | None, panels: Sequence[Panel]
) -> None:
    """A PNG of the panels side by side. Colours run from 0 to 1; without them, height is shown."""
    if rgb is None:
        rgb = colormaps["viridis"]((xyz[:, 2] - xyz[:, 2].min()) / max(np.ptp(xyz[:, 2]), 1e-6))
    boxes = np.concatenate([panel.boxes for panel in panels])
    boxed = points_in_boxes(torch.tensor(xyz).float(), torch.tensor(boxes).float()).any(1).numpy()
    shown = np.flatnonzero(_in_view(xyz) | boxed)
    towards_viewer = (0, 0, math.sin(ELEVATION)) - AHEAD * math.cos(ELEVATION)
    shown = shown[np.argsort(xyz[shown] @ towards_viewer)]
    colors = DARKEST + (0.9 - DARKEST) * rgb[shown, :3]

    figure = Figure((6.5 * len(panels), 6), facecolor=BACKGROUND, layout="constrained")
    row = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
    for axes, panel in zip(row, panels, strict=True):
        dot_area = min(1.2e5 / len(xyz), 30)
        axes.scatter(*(xyz[shown] @ SCREEN).T, s=dot_area, c=colors, linewidths=0)
        _draw_boxes(axes, panel)
        axes.set_title(panel.title, color="white", parse_math=False)
        axes.set(aspect="equal")
        axes.set_axis_off()
    with written_whole(path) as partial:
        figure.savefig(partial, format="png", dpi=110)
