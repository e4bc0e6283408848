"""Pictures and pages of scans and boxes. Nothing here needs a display."""

from .page import write_page
from .panel import Panel, hex_colors
from .picture import write_picture

__all__ = ["Panel", "hex_colors", "write_page", "write_picture"]
