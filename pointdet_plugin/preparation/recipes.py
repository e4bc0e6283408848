"""The sizes of model that `create-data custom` offers."""

from typing import NamedTuple


class Recipe(NamedTuple):
    base: str
    density: int  # points on the surface of one typical room
    batch_size: int
    epochs: int


RECIPES = {
    "small": Recipe("pointdet_rooms", density=6144, batch_size=3, epochs=10),
    "full": Recipe("pointdet_1xb8_scannet-3d", density=40000, batch_size=8, epochs=120),
}
MAX_DENSITY = max(recipe.density for recipe in RECIPES.values())
