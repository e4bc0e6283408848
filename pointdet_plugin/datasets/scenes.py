"""What a model's training scenes were like, so that any scan can be brought to resemble them."""

from typing import Any, NamedTuple

import numpy as np

from ..io import UNITS

TOO_HIGH, TOO_WIDE, TOO_SMALL = 12, 200, 1 / 40  # in heights, tiles and tiles


class TrainingScenes(NamedTuple):
    """Lengths are in metres. The defaults describe rooms and furniture."""

    tile_size: float = 10.0  # the widest scene that the model is given
    overlap: float = 3.0  # of neighbouring tiles; the widest object
    height: float = 2.5
    voxel_size: float = 0.25  # each occupied voxel counts as one square of surface
    area: float = 60.0  # a typical scene's surface, over which the model's points are spread
    max_color: float = 255.0
    anchor: tuple[float, float, float] = (0.0, 0.0, 0.0)  # where the middle of the floor lay
    square: bool = False  # whether the walls ran along the axes

    @classmethod
    def of(cls, config: Any, dataset: Any) -> "TrainingScenes":
        """From the kind of data set, and then from the config's own `training_scenes`."""
        kind = str(dataset.get("type"))
        if kind.endswith("SUNRGBDDataset"):  # single views from a camera at the origin
            scenes = cls(tile_size=8, area=20, max_color=1, anchor=(0, 3, -1.2))
        else:
            generated = kind == "GeneratedRoomsDataset" and not dataset.get("oriented")
            scenes = cls(square=generated or kind.endswith("ScanNetDataset"))
        return scenes._replace(**config.get("training_scenes", {}))

    @property
    def scale(self) -> float:
        """The size of the objects, relative to furniture."""
        return self.voxel_size / TrainingScenes().voxel_size

    def _fits(self, extent: np.ndarray) -> bool:
        least, middle, most = np.sort(extent)
        too_large = least > TOO_HIGH * self.height or middle > TOO_WIDE * self.tile_size
        return not too_large and most >= TOO_SMALL * self.tile_size

    def check_size(self, extent: np.ndarray, units: str) -> None:
        """Refuse a scan whose extent in metres shows that it is not in these units."""
        if self._fits(extent):
            return
        size = " x ".join(f"{side:.3g}" if side < 100 else f"{side:,.0f}" for side in extent)
        others = {name: extent * UNITS[name] / UNITS[units] for name in ("m", "cm", "mm")}
        fitting = [name for name, other in others.items() if self._fits(other)]
        fitting.sort(key=lambda name: abs(np.log(others[name].min() / self.height + 1e-9)))
        advice = f"try --units {fitting[0]}" if fitting else "check --units"
        raise ValueError(
            f"read in {units}, it measures {size} m, but the model knows scenes about "
            f"{self.height:.2g} m high. The units look wrong: {advice}. If the size is right, add "
            "--any-size"
        )

    def looks_y_up(self, extent: np.ndarray) -> bool:
        return bool(extent[2] > 1.8 * self.height and extent[1] < 1.4 * self.height)
