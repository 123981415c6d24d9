JOB_TESTS += tests/stacks/measure.bats tests/stacks/overflow.bats
EXTRA_DIST += tests/stacks/programs tests/stacks/stacks.bash
