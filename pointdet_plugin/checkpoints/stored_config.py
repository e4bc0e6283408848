"""The config that a checkpoint carries: written without folders, and read as data, never run."""

import ast
import math
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

from mmengine.config import Config, ConfigDict

NAMED_VALUES = {"inf": math.inf, "nan": math.nan}
TEXT_KEYS = ("classes", "class_names")  # a class may be called anything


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
