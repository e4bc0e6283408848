"""Examples built on the package. Run them from the repository's root."""
