"""Transformers for indoor point clouds.

This is cheap to import. Our parts join `mmdet3d.registry` as soon as mmdet3d is imported.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wrapt import register_post_import_hook

from . import compat

if TYPE_CHECKING:
    from .apis.detector import Detector
    from .io.shipped_configs import config_path

__version__ = "0.1.0"
__all__ = ["Detector", "__version__", "config_path"]

_REGISTERING = ("datasets", "engine", "evaluation", "models")
_PACKAGES = (*_REGISTERING, "io", "layers", "ops", "structures")
_HOMES = {"Detector": "apis.detector", "config_path": "io.shipped_configs"}


def __getattr__(name: str) -> Any:
    if name == "Detector":
        compat.import_stack()
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name in _PACKAGES:
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def _register(_: object) -> None:
    for package in _REGISTERING:
        import_module(f"{__name__}.{package}")


compat.install()
register_post_import_hook(_register, "mmdet3d")
