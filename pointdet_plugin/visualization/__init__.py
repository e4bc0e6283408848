"""Pictures of scans and boxes. Nothing here needs a display."""

from .picture import Panel, write_picture

__all__ = ["Panel", "write_picture"]
