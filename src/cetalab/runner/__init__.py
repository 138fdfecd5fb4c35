"""The command line: it starts notebooks and reports on them, and adds no analysis."""
