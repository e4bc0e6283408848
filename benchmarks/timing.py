"""Side-by-side timing, printed as Markdown rows."""

import time
from collections.abc import Callable, Mapping
from statistics import median

Work = Callable[[], object]
TURN = 0.1  # seconds; long enough that the last contender's spinning threads do not set the median


def median_times(contenders: Mapping[str, Work], seconds: float) -> dict[str, float]:
    """Median milliseconds after a warm-up. Contenders take turns, so that drift hits them alike."""
    samples: dict[str, list[float]] = {name: [] for name in contenders}
    for work in contenders.values():
        work()
    deadline, rounds = time.perf_counter() + seconds, 0
    while rounds < 3 or time.perf_counter() < deadline:
        rounds += 1
        for name, work in contenders.items():
            turn_ends = time.perf_counter() + TURN
            while (start := time.perf_counter()) < turn_ends:
                work()
                samples[name].append(time.perf_counter() - start)
    return {name: 1000 * median(times) for name, times in samples.items()}


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print_row(*["---"] * len(titles))


def compare(title: str, ours: Work, peers: Mapping[str, Work], seconds: float = 2) -> None:
    """Print our time beside the fastest peer's."""
    times = median_times({"ours": ours, **peers}, seconds)
    best = min(peers, key=times.__getitem__)
    ratio = times[best] / times["ours"]
    print_row(title, f"{times['ours']:.2f}", f"{times[best]:.2f} ({best})", f"{ratio:.1f}x")
