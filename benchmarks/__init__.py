"""Times our code beside its peers. Run `python -m benchmarks --help`."""
