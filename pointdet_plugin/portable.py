"""A config as a checkpoint stores it: without the folders of the machine that trained it."""

from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

from mmengine.config import Config

TEXT_KEYS = ("classes", "class_names")  # a class may be called anything


def _without_folders(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            key: one if key in TEXT_KEYS else _without_folders(one) for key, one in value.items()
        }
    if isinstance(value, list | tuple):
        return type(value)(map(_without_folders, value))
    if isinstance(value, str):
        for path in (PurePosixPath(value), PureWindowsPath(value)):
            if path.is_absolute():
                return path.name
    return value


def portable_config_text(config: Config) -> str:
    return Config(_without_folders(config.to_dict())).pretty_text
