JOB_TESTS += tests/sampling/profile.bats
EXTRA_DIST += tests/sampling/programs
