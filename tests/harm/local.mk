EXTRA_DIST += tests/harm/programs
