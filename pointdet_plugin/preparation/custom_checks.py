"""Refuses labelled scans whose boxes and points show other conventions than those assumed."""

from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import torch

from ..ops import count_points_in_boxes
from ..scans import PreparedScan
from ..scans.plausibility import plausibility
from ..scans.tiles import bounds
from .custom_config import FURNITURE
from .custom_labels import LabelledScan

MAX_SIDE = 40  # metres, of a typical object; a chair read in centimetres has 60
ODD_SIZE = 2.4  # times the size of the same classes in the other scans; inches are 2.54 cm
# The axis, and the side of the scan on which the floor would lie: 0 is low and 1 high.
FLOORS = {"z": (2, 0), "y": (1, 0), "-y": (1, 1), "x": (0, 0), "-x": (0, 1), "-z": (2, 1)}
CONVENTION = "A box is its centre and its full sizes, in the scan's own frame and units"


def _check_one_unit(labelled: dict[Path, LabelledScan]) -> None:
    sizes = {scan: np.log(one.boxes[:, 3:6]).mean(axis=1) for scan, one in labelled.items()}
    by_class = defaultdict(list)
    for scan, one in labelled.items():
        for name, size in zip(one.names, sizes[scan], strict=True):
            by_class[name].append(size)
    usual = {name: np.percentile(values, 50, method="lower") for name, values in by_class.items()}
    for scan, one in labelled.items():
        ratios = np.exp(sizes[scan] - [usual[name] for name in one.names])
        if len(ratios) > 2 and not 1 / ODD_SIZE < np.median(ratios) < ODD_SIZE:
            raise ValueError(
                f"the boxes of {scan.name} are {np.median(ratios):.2g} times the size of their "
                "classes in the other scans: convert it to their units. If they are right, add "
                "--units m"
            )


def check_units(labelled: dict[Path, LabelledScan], scale: float) -> None:
    _check_one_unit(labelled)
    typical_side = scale * FURNITURE
    if typical_side > MAX_SIDE:
        raise ValueError(
            f"read in metres, a typical box is {typical_side:,.0f} m across. The units look wrong: "
            f"try --units {'mm' if typical_side > 200 else 'cm'}. If the size is right, add "
            "--units m"
        )


def _count(xyz: np.ndarray, boxes: np.ndarray, low: float = -0.5, high: float = 0.5) -> np.ndarray:
    """(K,) the points in a layer of each box, between two heights in units of its own."""
    layers = boxes.copy()
    layers[:, 2] += boxes[:, 5] * (low + high) / 2
    layers[:, 5] *= high - low
    return count_points_in_boxes(torch.from_numpy(xyz), torch.from_numpy(layers)).numpy()


class ConventionCheck:
    """Gathers evidence scan by scan, in our frame. One scan alone may be odd for good reasons."""

    def __init__(self) -> None:
        self.box_count = self.empty = self.sunken = self.among_strays = 0
        self.resting: Counter[str] = Counter()  # the boxes on each possible floor
        self.extents: list[np.ndarray] = []
        self.missed: list[Path] = []
        self.turned: dict[Path, str] = {}  # scans that on their own show another up axis

    def add(self, scan: Path, prepared: PreparedScan, boxes: np.ndarray) -> np.ndarray:
        """Give a (K,) mask of the boxes that hold points."""
        xyz = prepared.xyz[prepared.kept]
        filled = _count(xyz, boxes) > 0
        self.among_strays += int(
            (_count(np.ascontiguousarray(prepared.xyz), boxes[~filled]) > 20).sum()
        )
        self.box_count += len(boxes)
        self.empty += int((~filled).sum())
        if len(boxes) and not filled.any():
            self.missed.append(scan)

        # A box centred on its bottom face is half under the floor, and its object goes on above it.
        corners = bounds(xyz)
        half_under = np.abs(boxes[:, 2] - corners[0, 2]) < 0.1 * boxes[:, 5]
        within, above = _count(xyz, boxes, 0.05, 0.55), _count(xyz, boxes, 0.55, 1.05)
        self.sunken += int((half_under & (3 * above > within)).sum())

        self.extents.append(corners[1] - corners[0])
        resting: Counter[str] = Counter()
        for up, (axis, side) in FLOORS.items():
            gaps = boxes[:, axis] + (side - 0.5) * boxes[:, 3 + axis] - corners[side, axis]
            resting[up] = int((np.abs(gaps) < 0.15 * boxes[:, 3 + axis]).sum())
        self.resting.update(resting)
        up, count = resting.most_common(1)[0]
        if count > max(2, len(boxes) / 2, 3 * resting["z"]) and plausibility(prepared) < -3:
            self.turned[scan] = up
        return filled

    def check_up(self) -> None:
        """Most objects stand on the floor, and a scene is seldom as high as it is wide."""
        extent = np.median(self.extents, axis=0)
        up, count = self.resting.most_common(1)[0]
        is_flatter = extent[FLOORS[up][0]] <= extent[2]
        if is_flatter and 2 * count > self.box_count and count > 2 * self.resting["z"]:
            raise ValueError(
                f"{count} of {self.box_count} boxes would stand on the floor if {up} pointed up, "
                f"and {self.resting['z']} do now: try --up={up}. If z does point up, add --up z"
            )
        for scan, up in self.turned.items():
            raise ValueError(
                f"the boxes of {scan.name} would stand on the floor if {up} pointed up: try "
                f"--up={up} or, if the other scans differ, turn it. If z does point up, add --up z"
            )

    def check_boxes(self) -> None:
        if self.sunken > max(1, self.box_count / 3):
            raise ValueError(
                f"{self.sunken} of {self.box_count} boxes seem to be centred on their bottom face: "
                f"raise each by half of its height. {CONVENTION}"
            )
        if self.among_strays > max(1, self.box_count / 20):
            raise ValueError(
                f"{self.among_strays} of {self.box_count} boxes hold only points that were taken "
                "for strays, as under the floor: add --as-is"
            )
        if 2 * self.empty > self.box_count:
            raise ValueError(f"{self.empty} of {self.box_count} boxes hold no points. {CONVENTION}")
        if self.missed:
            raise ValueError(
                f"no box of {', '.join(scan.name for scan in self.missed[:10])} holds a point, so "
                f"its objects would be learnt as background. Are those its labels? {CONVENTION}"
            )
