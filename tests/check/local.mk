# HYBRID_CHECK
EXTRA_DIST += tests/check/programs tests/check/findings.bash

# Messages, collectives and reports
JOB_TESTS += tests/check/hosts.bats tests/check/latent.bats \
	tests/check/matching.bats tests/check/reports.bats

# Threads
JOB_TESTS += tests/check/threads.bats

# Open buffers and one-sided calls
JOB_TESTS += tests/check/open-buffers.bats

# Sizes, declared types and arguments
JOB_TESTS += tests/check/sizes.bats

if HAVE_CMOCKA
check_PROGRAMS += tests/check/read_ahead
tests_check_read_ahead_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_check_read_ahead_LDADD = $(UNIT_LIBS)
endif
