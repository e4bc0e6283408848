"""Side-by-side time and memory, printed as Markdown rows."""

import ctypes
import gc
import re
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import median

import torch

Work = Callable[[], object]
TURN = 0.1  # seconds; long enough that the last contender's spinning threads do not set the median
HOPELESS = 5  # a peer whose warm-up takes so many times the best peer's is not timed further


def seconds_for(work: Work) -> float:
    start = time.perf_counter()
    work()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter() - start


def median_times(contenders: Mapping[str, Work], seconds: float = 1) -> dict[str, float]:
    """Median milliseconds after a warm-up. Contenders take turns, so that drift hits them alike."""
    first = {name: seconds_for(work) for name, work in contenders.items()}
    best = min((first[name] for name in first if name != "ours"), default=0)
    kept = [name for name in first if name == "ours" or first[name] < HOPELESS * best + TURN]
    samples: dict[str, list[float]] = {name: [] for name in kept}
    deadline, rounds = time.perf_counter() + seconds, 0
    while rounds < 3 or time.perf_counter() < deadline:
        rounds += 1
        for name, times in samples.items():
            turn_ends = time.perf_counter() + TURN
            while time.perf_counter() < turn_ends:
                times.append(seconds_for(contenders[name]))
    return {name: 1000 * median(times) for name, times in samples.items()}


def _status(field: str) -> float:
    return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def peak_megabytes(work: Work) -> float:
    """How far one call raises the memory in use: the GPU's, or else the resident set (Linux)."""
    gc.collect()
    if torch.cuda.is_initialized():
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        work()
        return (torch.cuda.max_memory_allocated() - before) / 2**20
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = _status("VmRSS")
    work()
    return _status("VmHWM") - before


def print_row(*cells: object) -> None:
    def shown(cell: object) -> str:
        if not isinstance(cell, float):
            return str(cell)
        return f"{cell:,.0f}" if cell >= 100 else f"{cell:.3g}"

    print("|", " | ".join(map(shown, cells)), "|", flush=True)


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print("|---" * len(titles) + "|")


def race(ours: Work, peers: Mapping[str, Work], seconds: float = 1) -> tuple[float, float, str]:
    """Our time, the fastest peer's, and its name."""
    times = median_times({"ours": ours, **peers}, seconds)
    best = min(times.keys() - {"ours"}, key=times.__getitem__)
    return times["ours"], times[best], best
