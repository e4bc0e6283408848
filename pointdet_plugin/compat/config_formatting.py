"""A runner has yapf format its unchanged config several times, and again for each checkpoint."""

from functools import lru_cache
from importlib import import_module
from typing import Any


def install() -> None:
    module: Any = import_module("mmengine.config.config")
    format_code = module.FormatCode

    @lru_cache(maxsize=8)
    def formatted(text: str, style: tuple[tuple[str, Any], ...], **options: Any) -> Any:
        return format_code(text, style_config=dict(style), **options)

    module.FormatCode = lambda text, style_config, **options: formatted(
        text, tuple(style_config.items()), **options
    )
