EXTRA_DIST += tests/endings/programs
