"""One self-contained HTML page to orbit a scan and its boxes."""

import base64
import json
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from ..io.files import atomic_write
from .panel import Panel, box_edges, hex_colors


def _packed(array: np.ndarray, dtype: str) -> str:
    return base64.b64encode(np.ascontiguousarray(array, dtype).tobytes()).decode()


def _plotly_js() -> str:
    """Importing plotly to ask for it would take longer than the rest of the page."""
    package = Path(str(getattr(find_spec("plotly"), "origin", ""))).parent
    return (package / "package_data" / "plotly.min.js").read_text("utf-8")


def write_page(
    path: Path, xyz: np.ndarray, rgb: np.ndarray | None, panel: Panel, score_thr: float
) -> None:
    """Points are in metres, near the origin. The slider starts at `score_thr`."""
    scores = np.ones(len(panel.boxes)) if panel.scores is None else panel.scores
    scene = {
        "title": panel.title,
        "classes": list(panel.classes),
        "colors": hex_colors(len(panel.classes)),
        "xyz": _packed(xyz, "<f4"),
        "rgb": _packed(panel.point_colors(xyz, rgb) * 255, "u1"),
        "pointLabels": None if panel.point_labels is None else _packed(panel.point_labels, "<i2"),
        "edges": _packed(box_edges(panel.boxes), "<f4"),
        "sizes": panel.boxes[:, 3:6].tolist(),
        "labels": panel.labels.tolist(),
        "scores": scores.tolist(),
        "scoreThreshold": score_thr,
    }
    template = files(__package__).joinpath("page.html").read_text("utf-8")
    start, middle, end = template.split("/* inserted */")
    data = json.dumps(scene).replace("<", "\\u003c")  # so that no name can end the script
    with atomic_write(path) as partial:
        partial.write_text(f"{start}{data}{middle}{_plotly_js()}{end}", "utf-8")
