"""The parts of `tables.read_cells` and `tables.typed` that go through every row."""
