"""The one path from a cloud to network inputs, and from results back to the cloud's frame."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ..io import Frame, PointCloud
from ..io.colors import GREY
from .density import Surface
from .layout import Storey, find_layout, whole_layout
from .levelling import wall_yaw
from .model_input import ModelInput
from .placement import Placement, rotation_z
from .preparation import Preparation
from .tiles import Tile, floor_centre, tiles

MIN_TILE_POINTS = 32  # fewer are strays
POINTS_JUDGED = 2000

Nearest = Callable[[np.ndarray, np.ndarray], np.ndarray]  # points and queries, to indices


class Piece(NamedTuple):
    """One tile of one storey, as the model takes it. Boxes pass to and from the level frame."""

    points: np.ndarray  # (n, 6) float32
    rows: np.ndarray  # (n,) in the scan
    storey: Storey
    tile: Tile
    yaw: float
    shift: np.ndarray

    def _lift(self, boxes: np.ndarray) -> np.ndarray | float:
        """An uneven floor was taken off every height."""
        return 0.0 if self.storey.floor is None else self.storey.floor.under(boxes)

    def claims(self, boxes: np.ndarray) -> np.ndarray:
        """Which of these boxes, in its own frame, are centred in it and not in its margin."""
        return self.tile.claims(boxes[:, :3] + self.shift)

    def boxes_in(self, boxes: np.ndarray) -> np.ndarray:
        centres = boxes[:, :3] @ rotation_z(self.yaw) - self.shift
        centres[:, 2] -= self._lift(boxes)
        return np.column_stack([centres, boxes[:, 3:6], boxes[:, 6] - self.yaw])

    def boxes_out(self, boxes: np.ndarray) -> np.ndarray:
        centres = (boxes[:, :3] + self.shift) @ rotation_z(self.yaw).T
        centres[:, 2] += self._lift(centres)
        yaws = (boxes[:, 6] + self.yaw + np.pi) % (2 * np.pi) - np.pi
        return np.column_stack([centres, boxes[:, 3:6], yaws])


def with_returns(xyz: np.ndarray) -> np.ndarray | slice:
    """The rows that are not among several at 0, 0, 0, which scanners write for no return."""
    rows = np.flatnonzero(xyz[:, 0] == 0)
    rows = rows[~xyz[rows].any(axis=1)]
    return np.delete(np.arange(len(xyz)), rows) if 1 < len(rows) < len(xyz) else np.s_[:]


class PreparedScan:
    """A cloud, level and in metres, with its strays set aside and its storeys apart."""

    def __init__(self, cloud: PointCloud, frame: Frame, expected: ModelInput) -> None:
        self.cloud, self.expected = cloud, expected
        source = cloud.surface or cloud
        self.returned = with_returns(source.xyz)
        xyz, self.point_count = source.xyz[self.returned], len(source.xyz)
        self.rgb = None if source.rgb is None else source.rgb[self.returned]
        origin = np.median(xyz[:: len(xyz) // POINTS_JUDGED + 1], axis=0)
        near = Placement(frame, origin).points_in(xyz)
        layout = (whole_layout if expected.as_is else find_layout)(near, expected)
        self.placement = Placement(frame, origin, layout.rotation)
        self.xyz, self.storeys = layout.xyz, layout.storeys

    @property
    def preparation(self) -> Preparation:
        frame, kept = self.placement.frame, sum(len(storey.rows) for storey in self.storeys)
        strays = 1 - kept / self.point_count
        return Preparation(frame.units, frame.up, self.placement.tilt, len(self.storeys), strays)

    @property
    def kept(self) -> np.ndarray:
        """The rows of `xyz` that are no strays."""
        return np.concatenate([storey.rows for storey in self.storeys])

    def labels_out(self, labels: np.ndarray, nearest: Nearest) -> np.ndarray:
        """From those of `xyz` to one for each row of the input.

        Points with a label of -1, and a mesh's vertices, take that of their nearest.
        """
        cloud, seen = self.cloud, labels >= 0
        if cloud.surface:
            of_rows = labels[seen][nearest(self.xyz[seen], self.placement.points_in(cloud.xyz))]
        else:
            labels[~seen] = labels[seen][nearest(self.xyz[seen], self.xyz[~seen])]
            of_rows = np.full(len(cloud.xyz), -1)
            of_rows[self.returned] = labels
        return np.insert(of_rows, cloud.dropped_rows - np.arange(cloud.dropped), -1)

    def labels_in(self, labels: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The reverse, for some rows of `xyz`."""
        labels = np.delete(labels, self.cloud.dropped_rows)
        if self.cloud.surface:
            return labels[KDTree(self.placement.points_in(self.cloud.xyz)).query(self.xyz[rows])[1]]
        return labels[self.returned][rows]

    @cached_property
    def surfaces(self) -> list[Surface]:
        return [Surface.of(self.xyz[one.rows], self.expected.voxel_size) for one in self.storeys]

    def _sample(self, storey: Storey, surface: Surface, repeat: bool) -> np.ndarray:
        count = self.expected.num_points
        if count is None:
            return storey.rows[surface.order]
        rows = storey.rows[surface.sample(count, self.expected.area)]
        return np.resize(rows, count) if repeat and len(rows) < count else rows

    def pieces(self, repeat: bool = True) -> Iterator[Piece]:
        """With `repeat`, a small storey repeats points up to the model's count, as in training."""
        expected = self.expected
        for storey, surface in zip(self.storeys, self.surfaces, strict=True):
            rows = self._sample(storey, surface, repeat)
            xyz, floor = self.xyz[rows], storey.floor
            if floor is not None:
                xyz[:, 2] -= floor.under(xyz)
            if yaw := wall_yaw(storey.patches) if expected.square else 0.0:
                xyz = xyz @ rotation_z(yaw)
            rgb = np.full(xyz.shape, GREY) if self.rgb is None else self.rgb[rows]
            points = np.column_stack([xyz, rgb * (expected.max_color / 255)]).astype(np.float32)
            for tile in tiles(points[:, :3], expected.tile_size, expected.overlap, MIN_TILE_POINTS):
                piece = points[tile.rows]
                shift = floor_centre(piece[:, :3]) - expected.anchor
                piece[:, :3] -= shift
                yield Piece(piece, rows[tile.rows], storey, tile, yaw, shift)
