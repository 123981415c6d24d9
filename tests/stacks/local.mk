JOB_TESTS += tests/stacks/measure.bats tests/stacks/overflow.bats
EXTRA_DIST += bench tests/stacks/programs tests/stacks/stacks.bash
