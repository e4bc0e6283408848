"""A scan seen from above one corner, with labelled boxes."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ..io.files import atomic_write
from ..ops import points_in_boxes
from .panel import BACKGROUND, Panel, box_edges, class_colors

AZIMUTH, ELEVATION = math.radians(25), math.radians(52)
RIGHT = np.array([math.cos(AZIMUTH), math.sin(AZIMUTH), 0])
AHEAD = np.array([-math.sin(AZIMUTH), math.cos(AZIMUTH), 0])
SCREEN = np.stack([RIGHT, AHEAD * math.sin(ELEVATION) + (0, 0, math.cos(ELEVATION))], axis=1)
TOWARDS_VIEWER = (0, 0, math.sin(ELEVATION)) - AHEAD * math.cos(ELEVATION)
MAX_CAPTIONS = 60  # with more boxes, a legend names them
PIXELS = 720  # the side of one room's panel


def _in_view(xyz: np.ndarray) -> np.ndarray:
    """False for the ceiling and the near walls, which would hide the room."""
    height, across, depth = xyz[:, 2] - np.percentile(xyz[:, 2], 1), xyz @ RIGHT, xyz @ AHEAD
    strips = np.unique(np.floor(across / 0.15), return_inverse=True)[1]
    front, top = np.full(strips.max() + 1, np.inf), np.zeros(strips.max() + 1)
    np.minimum.at(front, strips, depth)
    in_front = depth < front[strips] + 0.4
    np.maximum.at(top, strips[in_front], height[in_front])
    in_view = (height < 2.3) & ~(in_front & (top[strips] > 1.3) & (height > 0.1))
    return in_view | (in_view.mean() < 0.3)  # then it is no room


def _shown(xyz: np.ndarray, boxes: np.ndarray, scale: float) -> np.ndarray:
    """The rows to draw, farthest first."""
    shown = _in_view(xyz / scale)
    if len(boxes) <= 2 * MAX_CAPTIONS:
        shown |= points_in_boxes(torch.tensor(xyz), torch.tensor(boxes)).any(1).numpy()
    rows = np.flatnonzero(shown)
    return rows[np.argsort(xyz[rows] @ TOWARDS_VIEWER)]


def _draw_points(axes: Axes, xy: np.ndarray, colors: np.ndarray, pixels: int) -> None:
    """As an image, which takes a hundredth of the time of a scatter plot."""
    low, high = np.percentile(xy, (0.02, 99.98), axis=0)
    pixel = max((high - low).max(), 1e-9) / pixels
    dot = int(np.clip(round(0.5 * pixels / math.sqrt(len(xy))), 1, 7))
    inside = ((xy >= low) & (xy <= high)).all(axis=1)
    column, row = ((xy[inside] - low) / pixel).astype(int).T
    width, height = ((high - low) / pixel).astype(int) + dot
    down, across = np.divmod(np.arange(dot * dot), dot)
    image = np.zeros((height, width, 4), np.uint8)
    rgba = np.column_stack([255 * colors[inside], np.full(len(row), 255)]).astype(np.uint8)
    image[row[:, None] + down, column[:, None] + across] = rgba[:, None]
    (left, bottom), (right, top) = (
        low - pixel * dot / 2 + pixel * np.array([(0, 0), (width, height)])
    )
    axes.imshow(image, origin="lower", extent=(left, right, bottom, top), interpolation="nearest")
    axes.use_sticky_edges = False


def _draw_boxes(axes: Axes, panel: Panel) -> None:
    outlines, colors = box_edges(panel.boxes) @ SCREEN, class_colors(panel.labels)
    lines = list(outlines.reshape(-1, 2, 2))
    axes.add_collection(LineCollection(lines, colors=colors.repeat(12, axis=0), linewidths=1.2))
    axes.autoscale_view()
    if len(outlines) <= MAX_CAPTIONS:
        for edges, color, caption in zip(outlines, colors, panel.captions(), strict=True):
            x, y = edges[..., 0].mean(), edges[..., 1].max()
            plate = {"facecolor": color, "linewidth": 0, "pad": 1.2}
            axes.text(x, y, caption, size=7, ha="center", va="bottom", bbox=plate, parse_math=False)


def _draw_legend(axes: Axes, panel: Panel) -> None:
    labels = np.unique(panel.labels if panel.point_labels is None else panel.point_labels)
    labels = labels[(labels >= 0) & (labels < len(panel.classes))]
    patches = [Patch(color=color) for color in class_colors(labels)]
    names = [f" {panel.classes[label]}" for label in labels]  # matplotlib hides a leading _
    legend = axes.legend(patches, names, loc="lower left", fontsize=8, frameon=False)
    for text in legend.get_texts():
        text.set(color="white", parse_math=False)


def write_picture(
    path: Path,
    xyz: np.ndarray,
    rgb: np.ndarray | None,  # from 0 to 1
    panels: Sequence[Panel],
    scale: float = 1.0,  # the size of the objects, relative to furniture
) -> None:
    """A PNG of the panels side by side."""
    rows = _shown(xyz, np.concatenate([panel.boxes for panel in panels]), scale)
    is_floor = max(len(panel.boxes) for panel in panels) > MAX_CAPTIONS
    pixels = 2 * PIXELS if is_floor else PIXELS
    figure = Figure((pixels / 110 * len(panels), pixels / 120), facecolor=BACKGROUND)
    figure.subplots_adjust(left=0.01, bottom=0.01, right=0.99, top=0.94, wspace=0.02)
    row = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
    for axes, panel in zip(row, panels, strict=True):
        _draw_points(axes, xyz[rows] @ SCREEN, panel.point_colors(xyz, rgb)[rows], pixels)
        _draw_boxes(axes, panel)
        if is_floor or panel.point_labels is not None:
            _draw_legend(axes, panel)
        axes.set_title(panel.title, color="white", parse_math=False)
        axes.set_axis_off()
    with atomic_write(path) as partial:
        figure.savefig(partial, format="png", dpi=110)
