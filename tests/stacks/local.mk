EXTRA_DIST += tests/stacks/programs
