JOB_TESTS += tests/tutorial/multigrid.bats
