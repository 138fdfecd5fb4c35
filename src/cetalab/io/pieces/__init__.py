"""Tables too long for memory, which are read and written a piece at a time."""
