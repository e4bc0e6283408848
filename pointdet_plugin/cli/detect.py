"""`pointdet detect`."""

from __future__ import annotations

import sys
import warnings
from argparse import ArgumentParser, Namespace
from collections import Counter
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from ..io import read_points
from ..io.files import memory_errors_with_path
from ..io.folders import find_scans
from ..io.outputs import REPORT_FORMATS, OutputFolder
from .options import add_scan_arguments

if TYPE_CHECKING:
    from ..apis.detector import Detector
    from ..apis.reports import Reports

PAGE_SCORE = 0.1  # the page's slider reaches down to it


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("checkpoint", help="of a detector or a segmentor")
    parser.add_argument("scans", nargs="+", type=Path, metavar="FILE_OR_FOLDER")
    parser.add_argument("--out", type=Path, default=Path("detections"), help="default: %(default)s")
    add_scan_arguments(parser)
    parser.add_argument("--score-thr", type=float, default=0.25, help="default: %(default)s")
    parser.add_argument("--formats", nargs="+", choices=REPORT_FORMATS, default=REPORT_FORMATS)
    parser.add_argument(
        "--any-size", action="store_true", help="even if it looks too large, small or sparse"
    )
    parser.add_argument("--overwrite", action="store_true", help="even files that are not ours")
    parser.add_argument(
        "--angles",
        choices=["degrees", "radians"],
        help="in the JSON (default: as your labelCloud is set, or else degrees)",
    )
    parser.add_argument("--device", help="as in cpu or cuda:1 (default: a GPU, if there is one)")
    parser.add_argument("--amp", action="store_true", help="run the network in bfloat16")
    parser.add_argument("--config", help="use this config, and not the checkpoint's")
    parser.add_argument(
        "--imports", nargs="+", default=[], metavar="MODULE", help="that register parts of yours"
    )


def _output_names(scans: list[Path]) -> dict[Path, str]:
    """Each scan's stem or, where those collide, more of its path."""
    forms = [lambda path: path.stem, lambda path: path.name]
    forms.append(lambda path: "_".join(path.resolve().parts[1:])[-200:])
    counts = [Counter(form(scan).lower() for scan in scans) for form in forms]
    return {
        scan: next(
            (
                form(scan)
                for form, n in zip(forms, counts, strict=True)
                if n[form(scan).lower()] == 1
            ),
            forms[-1](scan),
        )
        for scan in scans
    }


def _detect(detector: Detector, reports: Reports, scan: Path, name: str, options: Namespace) -> str:
    from ..apis.results import Segmentation

    reports.check(name, scan)
    cloud = read_points(scan, options.columns, options.intrinsics, options.units)
    units = options.units and cloud.units  # depths have become metres
    try:
        prepared = detector.prepare(cloud, units, options.up, options.any_size, options.as_is)
    except ValueError as error:
        raise ValueError(f"{scan}: {error}") from error
    result = detector.run(prepared)
    reports.write(name, scan, prepared, result)

    summary = f"{len(cloud.xyz):,} points"
    summary += f" ({cloud.dropped:,} not finite or not valid, and dropped)" if cloud.dropped else ""
    summary += f", {done}" if (done := str(result.preparation)) else ""
    if isinstance(result, Segmentation):
        return f"{summary}{':' * bool(done)} labelled"
    counts = Counter(result.above(options.score_thr).names).most_common()
    return f"{summary}: {', '.join(f'{count} {name}' for name, count in counts) or 'nothing found'}"


def run(options: Namespace) -> None:
    from ..apis.detector import Detector
    from ..apis.reports import Reports

    scans: list[Path] = []
    failures = 0
    for path in options.scans:
        try:
            with_depth = bool(options.intrinsics)
            scans += find_scans(path, depth_images=with_depth) if path.is_dir() else [path]
        except (OSError, ValueError) as error:
            print(f"error: {error}", file=sys.stderr)
            failures += 1
    for module in options.imports:
        import_module(module)
    score_thr = min(PAGE_SCORE, options.score_thr)
    detector = Detector(options.checkpoint, options.config, options.device, score_thr, options.amp)
    outputs = OutputFolder(options.out, "add --overwrite", options.overwrite)
    reports = Reports(outputs, detector, options.score_thr, options.formats, options.angles)

    names = _output_names(list({scan.resolve(): scan for scan in scans}.values()))
    progress = tqdm(names.items(), unit="scan", disable=len(names) < 2 or None)
    for number, (scan, name) in enumerate(progress, start=1):
        with warnings.catch_warnings(record=True) as notes:
            try:
                with memory_errors_with_path(scan):
                    summary = _detect(detector, reports, scan, name, options)
                tqdm.write(f"[{number}/{len(names)}] {scan}: {summary}")
            except (OSError, ValueError) as error:
                tqdm.write(f"error: {error}", sys.stderr)
                failures += 1
        for note in notes:
            tqdm.write(f"  note: {note.message}", sys.stderr)
    if failures:
        raise SystemExit(f"{failures} failed. Any other results are in {options.out}")
    print(f"The results are in {options.out}")
