"""Reads the config that a checkpoint carries as data. mmengine would run it as Python."""

import ast
import math
from collections.abc import Iterator
from typing import Any

from mmdet3d.models.layers.pointnet_modules.builder import SA_MODULES
from mmdet3d.registry import MODELS, TASK_UTILS, TRANSFORMS, WEIGHT_INITIALIZERS
from mmengine.config import ConfigDict
from mmengine.registry import Registry

NAMED_VALUES = {"inf": math.inf, "nan": math.nan}
SCOPES = ("mmdet3d", "mmdet", "mmengine")
# Of the stock parts, only these. Others evaluate their arguments, or read and download files.
STOCK = ("mmcv.", "mmdet.", "mmdet3d.", "mmengine.")
HARMLESS = (
    "mmcv.cnn.bricks.",
    "mmcv.ops.",
    "mmdet.models.losses.",
    "mmdet.models.task_modules.assigners.",
    "mmdet3d.datasets.transforms.loading.NormalizePointsColor",
    "mmdet3d.datasets.transforms.transforms_3d.Point",
    "mmdet3d.models.",
    "mmengine.model.weight_init.",
)


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Call(func=ast.Name(id="dict"), args=args, keywords=keywords):
            return dict(*map(_value, args), **{str(one.arg): _value(one.value) for one in keywords})
        case ast.Dict(keys=keys, values=values) if all(keys):
            return {
                _value(key): _value(value) for key, value in zip(keys, values, strict=True) if key
            }
        case ast.List(elts=items):
            return list(map(_value, items))
        case ast.Tuple(elts=items):
            return tuple(map(_value, items))
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_value(operand)
        case ast.Name(id=name) if name in NAMED_VALUES:
            return NAMED_VALUES[name]
        case ast.Constant(value=value):
            return value
    raise ValueError(f"its config holds code, which is never run: {ast.unparse(node)[:80]}")


def parse_config(text: str) -> ConfigDict:
    """From assignments of plain values, as mmengine dumps them."""
    settings = {}
    try:
        for statement in ast.parse(text).body:
            match statement:
                case ast.Assign(targets=[ast.Name(id=name)], value=value):
                    settings[name] = _value(value)
                case _:
                    code = ast.unparse(statement)[:80]
                    raise ValueError(f"its config holds code, which is never run: {code}")
    except (SyntaxError, TypeError) as error:
        raise ValueError(f"its config is not plain values: {error}") from error
    return ConfigDict(settings)


def _registered_names() -> set[str]:
    names = set()
    for ours in (MODELS, SA_MODULES, TASK_UTILS, TRANSFORMS, WEIGHT_INITIALIZERS):
        root: Registry = ours.root
        for registry in (root, *root.children.values()):
            for name, part in registry.module_dict.items():
                path = f"{part.__module__}.{name}"
                if not path.startswith(STOCK) or path.startswith(HARMLESS):
                    # A bare name that this registry's scope lacks would be imported as a module.
                    names |= {f"{registry.scope}.{name}", *[name] * (registry in (root, ours))}
    return names


def _settings(value: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(value, dict):
        yield from value.items()
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _settings(item)


def check_types(*parts: Any) -> None:
    """Registries import and call any dotted name that they lack, such as "os.system"."""
    names = _registered_names()
    for key, value in _settings(parts):
        known = names if key == "type" else SCOPES
        if key in ("type", "_scope_") and not (isinstance(value, str) and value in known):
            raise ValueError(
                f"its config names {value!r}, which is not a registered point-cloud part. If it is "
                "yours, import its module first, or give the config file that does (--config)"
            )
