JOB_TESTS += \
	tests/reports/command.bats \
	tests/reports/libgomp.bats \
	tests/reports/links.bats \
	tests/reports/report.bats \
	tests/reports/static.bats \
	tests/reports/symbols.bats
EXTRA_DIST += tests/reports/programs

if HAVE_CMOCKA
check_PROGRAMS += tests/reports/units
tests_reports_units_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_reports_units_LDADD = $(UNIT_LIBS)
endif
