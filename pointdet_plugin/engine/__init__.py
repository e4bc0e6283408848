"""Runner hooks."""

from .run_checks import RunChecksHook

__all__ = ["RunChecksHook"]
