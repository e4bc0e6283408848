"""Write a generated task: from a number's digits to its English words."""

import argparse
import random
from pathlib import Path

SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
TENS = "- - twenty thirty forty fifty sixty seventy eighty ninety"


def in_words(number: int) -> str:
    if number < 20:
        return SMALL.split()[number]
    if number < 100:
        size, head = 10, TENS.split()[number // 10]
    else:
        size, name = (100, "hundred") if number < 1000 else (1000, "thousand")
        head = f"{in_words(number // size)} {name}"
    return f"{head} {in_words(number % size)}" if number % size else head


def write_task(folder: Path) -> None:
    """No number is in both files."""
    rng = random.Random(0)
    numbers = sorted({rng.randrange(10 ** rng.randint(3, 6)) for _ in range(30000)})
    rng.shuffle(numbers)
    folder.mkdir(parents=True, exist_ok=True)
    for name, part in (("val", numbers[:1000]), ("train", numbers[1000:])):
        with (folder / f"{name}.tsv").open("x") as file:
            file.writelines(f"{' '.join(str(number))}\t{in_words(number)}\n" for number in part)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m projects.transformer.numbers", description=__doc__)
    parser.add_argument("folder", type=Path)
    write_task(parser.parse_args().folder)
