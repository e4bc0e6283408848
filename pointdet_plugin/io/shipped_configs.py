"""Finds the configs that come with the package."""

from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds the configs inside the package; a checkout has them beside it.
_ROOT = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


def config_path(name: str | PathLike[str]) -> str:
    """The file of a config, given its path or a shipped name such as `3detr_1xb8_scannet-3d`.

    MMDetection3D's own are named as in `_base_`: `mmdet3d::votenet/votenet_8xb8_scannet-3d.py`.
    """
    if str(name).startswith("mmdet3d::"):
        package: Any = find_spec("mmdet3d")  # which is not imported for this
        stock = Path(package.origin).parent / ".mim" / "configs"
        name = stock / str(name).removeprefix("mmdet3d::")
    if Path(name).is_file():
        return str(name)
    shipped = sorted(_ROOT.glob("[!_]*/*.py"))
    wanted = Path(name).as_posix().removesuffix(".py").removeprefix("configs/")
    for path in shipped:
        if wanted in (path.stem, f"{path.parent.name}/{path.stem}"):
            return str(path)
    names = "".join(f"\n  {path.stem}" for path in shipped)
    raise FileNotFoundError(f"{name} is neither a config file nor one of the shipped names:{names}")
