EXTRA_DIST += tests/reports/programs
