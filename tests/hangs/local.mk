EXTRA_DIST += tests/hangs/programs
