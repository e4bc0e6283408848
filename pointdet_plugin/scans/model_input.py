"""What a model expects, so that any scan can be brought to resemble its training scenes."""

from typing import Any, NamedTuple

ROOM_VOXEL = 0.25
ROOM_PITCH = 2.1


class ModelInput(NamedTuple):
    """A checkpoint stores it. Lengths are in metres; the defaults describe rooms and furniture."""

    tile_size: float = 10.0  # the widest scene that the model is given
    overlap: float = 3.0  # of neighbouring tiles; the widest object
    height: float = 2.5
    voxel_size: float = ROOM_VOXEL  # each occupied voxel counts as one square of surface
    area: float = 60.0  # a typical scene's surface, over which `num_points` are spread
    max_color: float = 255.0
    anchor: tuple[float, float, float] = (0.0, 0.0, 0.0)  # where the middle of the floor lay
    square: bool = False  # whether the walls ran along the axes
    pitch: float | None = None  # the least height of a storey
    as_is: bool = False  # whether scans keep their tilt, strays and storeys
    num_points: int | None = None  # or all of them
    columns: tuple[int, ...] = (0, 1, 2)  # of x, y, z, r, g and b
    shift_height: bool = False  # like the next, an argument of the loader
    use_color: bool = False
    steps: tuple[dict[str, Any], ...] = ()  # the transforms that then make features

    @property
    def scale(self) -> float:
        """The size of the objects, relative to furniture."""
        return self.voxel_size / ROOM_VOXEL

    @property
    def least_pitch(self) -> float:
        return self.pitch or max(ROOM_PITCH * self.scale, 0.8 * self.height)

    @property
    def takes_color(self) -> bool:
        return max(self.columns) >= 3

    @property
    def is_room_like(self) -> bool:
        """Whether its scenes are as high, beside their objects, as rooms or views of them are."""
        return 0.9 < self.height / self.scale < 4.5
