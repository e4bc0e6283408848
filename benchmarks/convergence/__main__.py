"""Runs the studies, then prints their tables and draws AP against time."""

import argparse
import os
import sys
from pathlib import Path

# The stock models lose much of their time to page faults unless glibc keeps freed memory.
KEEP_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": "20000000000"}
if not KEEP_MEMORY.items() <= os.environ.items():
    os.execve(sys.executable, sys.orig_argv, os.environ | KEEP_MEMORY)

import pointdet_plugin  # noqa: E402, F401

# isort: split
from mmengine.logging import MMLogger  # noqa: E402
from mmengine.registry import init_default_scope  # noqa: E402

from .contenders import RATES  # noqa: E402
from .report import plot, tables  # noqa: E402
from .studies import STUDIES, Results  # noqa: E402

parser = argparse.ArgumentParser("python -m benchmarks.convergence", description=__doc__)
parser.add_argument("--studies", nargs="*", choices=STUDIES, default=list(STUDIES))
parser.add_argument("--models", nargs="+", choices=RATES, default=list(RATES))
parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1], help="of the race")
parser.add_argument(
    "--results",
    type=Path,
    default=Path("work_dirs/convergence/results.jsonl"),
    help="finished runs are kept here, and the plot is written beside them",
)
options = parser.parse_args()

MMLogger.get_instance("convergence", log_level="ERROR")
init_default_scope("mmdet3d")
results = Results(options.results)
for name in options.studies:
    STUDIES[name](results, options.models, options.seeds)
print(tables(results))
if results.find(study="race"):
    plot(results, options.results.with_name("convergence.png"))
