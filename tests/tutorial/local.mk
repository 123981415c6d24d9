JOB_TESTS += tests/tutorial/multigrid.bats tests/tutorial/tutorial.bats
