JOB_TESTS += \
	tests/openmp/devices.bats \
	tests/openmp/show.bats \
	tests/openmp/tools.bats
EXTRA_DIST += tests/openmp/openmp.bash tests/openmp/programs
