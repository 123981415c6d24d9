JOB_TESTS += tests/stress/lock_free.bats
EXTRA_DIST += tests/stress/programs
