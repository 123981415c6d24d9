EXTRA_DIST += tests/calls/programs
