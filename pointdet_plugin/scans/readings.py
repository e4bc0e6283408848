"""Decides a scan's units and up axis, where neither the user nor the file has."""

import warnings
from collections.abc import Callable
from functools import cached_property
from itertools import product

import numpy as np

from ..io import Frame, PointCloud
from ..io.frames import in_metres
from .density import check_count, check_density
from .model_input import ModelInput
from .plausibility import plausibility
from .prepared import PreparedScan, with_returns
from .tiles import central_point

# How much rarer each is than the default, as log-odds. A number is a scale that no unit has, as
# from a single camera. It is only ever suggested, since it is known too roughly to be applied.
UNITS: dict[str | float, float] = {
    "m": 0,
    "mm": 0,
    "cm": 0,
    "ft": 0,
    "in": 1,
    0.1: 1,
    3.3: 0,
    10: 1,
}
UPS = {"z": 0, "y": 0, "-z": 0, "-y": 1, "x": 2, "-x": 2}
PLAUSIBLE = 0.0  # log-odds, over which no other reading is tried
DOUBT, CERTAIN = 3.5, 5.5  # the leads over the default that refuse it, and that replace it
CLEAR = 2.0  # the lead over the runner-up that replacing it needs too
CONFIDENT = 0.55  # a score with which a model knows the scan, whatever it looks like
FLAT = 0.05  # a thinner scan holds nothing to judge by
TOO_HIGH, TOO_WIDE, TOO_SMALL = 12, 200, 1 / 40  # in heights, tiles and tiles
POINTS_JUDGED, EXCERPT_POINTS, EXCERPT_REACH = 1_000_000, 24_000, 12.0

Confidence = Callable[[PreparedScan], float]


def stated_frame(cloud: PointCloud, units: str | float | None, up: str | None) -> Frame:
    return Frame(units or cloud.units or "m", up or cloud.up or "z")


def _fits(extent: np.ndarray, expected: ModelInput) -> bool:
    least, middle, most = np.sort(extent)
    is_huge = least > TOO_HIGH * expected.height or middle > TOO_WIDE * expected.tile_size
    return not is_huge and most >= TOO_SMALL * expected.tile_size


def _options(frame: Frame, other: Frame) -> str:
    """Those that give `frame`, where it differs from `other`."""
    options = {f"--units {frame.units}": frame.units != other.units}
    options[f"--up={frame.up}"] = frame.up != other.up
    return " ".join(option for option, differs in options.items() if differs)


class _Judge:
    def __init__(self, cloud: PointCloud, expected: ModelInput) -> None:
        xyz = (cloud.surface or cloud).xyz
        xyz = xyz[:: len(xyz) // POINTS_JUDGED + 1]
        self.xyz, self.expected = xyz[with_returns(xyz)], expected
        self.few = self.xyz[:: len(self.xyz) // 2000 + 1]
        self.extent = 1.2 * np.ptp(np.percentile(self.few, (8, 92), axis=0), axis=0)  # no strays

    def fits(self, units: str | float) -> bool:
        return _fits(self.extent * in_metres(units), self.expected)

    @property
    def is_in_degrees(self) -> bool:
        """On the globe, at most a kilometre wide, and over 200 times as high by its numbers."""
        is_on_globe = (np.abs(np.median(self.few[:, :2], axis=0)) <= 360).all()
        return bool(is_on_globe and 0 < 200 * self.extent[:2].max() < min(self.extent[2], 2))

    def describe(self, units: str | float) -> str:
        sides = self.extent * in_metres(units)
        size = " x ".join(f"{side:,.0f}" if 10 <= side < 1e9 else f"{side:.2g}" for side in sides)
        return f"read in {units}, it measures about {size} m"

    @cached_property
    def _aim(self) -> np.ndarray:
        """Where a camera at the origin pointed, if the cloud fills such a view, or else zeros."""
        rays = self.few / np.linalg.norm(self.few, axis=1, keepdims=True).clip(min=1e-30)
        aim = np.median(rays, axis=0)
        aim /= max(np.linalg.norm(aim), 1e-30)
        is_view = 0.6 < np.percentile(rays @ aim, 15) < 0.96  # 53 and 16 degrees from its axis
        return aim * is_view

    def _aim_cost(self, frame: Frame) -> float:
        """A camera is seldom aimed up or down."""
        return float(
            np.interp(self._aim @ frame.axes[2], (-0.9, -0.7, 0.05, 0.2, 0.9), (2.5, 0, 0, 1, 2.5))
        )

    def _excerpt(self, units: str | float) -> PointCloud:
        """A few rooms' worth of points from around the middle."""
        middle = central_point(self.few)
        reach = EXCERPT_REACH * self.expected.scale / in_metres(units)
        rows = np.flatnonzero((np.abs(self.xyz - middle) < reach).all(axis=1))
        rows = np.random.default_rng(0).permutation(rows)[:EXCERPT_POINTS]
        return PointCloud(self.xyz[rows], None, rows[:0])

    def scores(self, frames: list[Frame]) -> dict[Frame, float]:
        excerpts = {units: self._excerpt(units) for units in {frame.units for frame in frames}}
        return {
            frame: plausibility(PreparedScan(excerpts[frame.units], frame, self.expected))
            for frame in frames
        }

    def rank(
        self, default: Frame, units: list[str | float], ups: list[str]
    ) -> list[tuple[float, Frame]]:
        """Best first. Both are changed at once only if changing one is not enough."""
        frames = [Frame(*pair) for pair in product(filter(self.fits, units), ups)]
        scores = self.scores([f for f in frames if f.units == default.units or f.up == default.up])
        if max(scores.values(), default=-np.inf) < PLAUSIBLE:
            scores |= self.scores([frame for frame in frames if frame not in scores])
        for frame in scores:
            scores[frame] -= UNITS[frame.units] if frame.units != default.units else 0
            scores[frame] -= UPS[frame.up] if frame.up != default.up else 0
            scores[frame] -= self._aim_cost(frame)
        return sorted(((score, frame) for frame, score in scores.items()), key=lambda one: -one[0])


def _in_likeliest_frame(
    cloud: PointCloud,
    expected: ModelInput,
    units: str | float | None,
    up: str | None,
    confidence: Confidence | None,
) -> PreparedScan:
    default = stated_frame(cloud, units, up)
    judge = _Judge(cloud, expected)
    if judge.is_in_degrees and not units:
        raise ValueError(
            "its x and y look like degrees of longitude and latitude: project it to metres or, if "
            "that is untrue, give --units"
        )
    fits = judge.fits(default.units)
    if units and not fits:
        warnings.warn(f"Check --units: {judge.describe(units)}.", stacklevel=4)
    scan = PreparedScan(cloud, default, expected) if fits or units else None
    is_flat = judge.extent.min() * in_metres(default.units) < FLAT * expected.scale
    can_judge = expected.is_room_like and not (expected.as_is or is_flat)
    is_settled = not can_judge or (units and (up or not fits))
    if scan and (is_settled or plausibility(scan) > PLAUSIBLE):
        return scan

    is_known = scan and (units or cloud.units)
    all_units = [default.units] if is_known else list(UNITS)
    ranked = judge.rank(default, all_units, [up] if up else list(UPS))
    if not ranked:
        raise ValueError(
            f"{judge.describe(default.units)}, but the model knows scenes about "
            f"{expected.height:.2g} m high: check --units, or add --any-size if that is its size"
        )
    (top, best), *others = ranked
    lead = top - next((score for score, frame in ranked if frame == default), -np.inf)
    # Only in a scan that is read too small do a model's scores fall reliably.
    may_be_small = confidence and in_metres(best.units) > in_metres(default.units)
    if scan and lead < (1 if may_be_small else DOUBT):
        return scan
    better, is_contested = PreparedScan(cloud, best, expected), False
    if scan and confidence:
        own, other = confidence(scan), confidence(better)
        if own > max(CONFIDENT, 1.15 * other) or (lead < DOUBT and 2.5 * own >= other):
            return scan
        # A ceiling is much like a floor, so turning a scan over needs the model's consent too.
        is_contested = best.axes[2] @ default.axes[2] < 0 and own > other
    is_clear = top > PLAUSIBLE - CLEAR and all(top - score > CLEAR for score, _ in others)
    is_undeclared = best.units == default.units or not cloud.units
    is_certain = is_clear and lead > CERTAIN and not is_contested
    if is_certain and is_undeclared and isinstance(best.units, str):
        return better
    fault = "The units look wrong" if best.units != default.units else "Another axis seems to be up"
    close = [frame for score, frame in ranked[:2] if top - score < CLEAR and frame != default]
    advice = " or ".join(_options(frame, default) for frame in close)
    raise ValueError(
        f"{judge.describe(default.units)}. {fault}: try {advice}. If it is right as it is, add "
        f"{_options(default, best)}"
    )


def prepare(
    cloud: PointCloud,
    expected: ModelInput,
    units: str | float | None = None,
    up: str | None = None,
    any_size: bool = False,
    confidence: Confidence | None = None,
) -> PreparedScan:
    """Prepare a cloud in the frame that is given, or else declared, or else clear from its shape.

    Args:
        any_size: Neither judge its frame, nor refuse it as too sparse.
        confidence: Gives a detector's best scores for a reading, as further evidence.
    """
    if any_size:
        return PreparedScan(cloud, stated_frame(cloud, units, up), expected)
    check_count(len((cloud.surface or cloud).xyz), expected)
    scan = _in_likeliest_frame(cloud, expected, units, up, confidence)
    check_density(scan.surfaces, expected)
    return scan
