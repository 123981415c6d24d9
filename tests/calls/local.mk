JOB_TESTS += tests/calls/api.bats tests/calls/callers.bats tests/calls/families.bats \
	tests/calls/formats.bats tests/calls/headers.bats tests/calls/history.bats \
	tests/calls/misuse.bats
EXTRA_DIST += tests/calls/programs tests/calls/calls.bash tests/calls/left-out.txt \
	tests/calls/other-mpis.bats tests/calls/table.awk
