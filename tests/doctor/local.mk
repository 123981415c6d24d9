JOB_TESTS += tests/doctor/doctor.bats
EXTRA_DIST += tests/doctor/programs
