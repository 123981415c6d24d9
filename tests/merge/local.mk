JOB_TESTS += tests/merge/damage.bats tests/merge/format-1.bats tests/merge/scale.bats
JOB_TESTS += tests/merge/folded.bats tests/merge/large.bats tests/merge/streaming.bats
EXTRA_DIST += tests/merge/format-1 tests/merge/merge_mpi.bash tests/merge/programs

if HAVE_CMOCKA
check_PROGRAMS += tests/merge/keys tests/merge/laggards tests/merge/merging tests/merge/reading tests/merge/rules
check_PROGRAMS += tests/merge/packing
check_LIBRARIES = tests/merge/libsample.a
endif
tests_merge_libsample_a_SOURCES = tests/merge/fuzz_input.c tests/merge/sample.c tests/merge/sample.h $(SYNTH_FILES)
tests_merge_libsample_a_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_merge_keys_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_merge_keys_LDADD = $(UNIT_LIBS)
tests_merge_laggards_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_merge_laggards_LDADD = tests/merge/libsample.a $(UNIT_LIBS)
tests_merge_merging_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_merge_merging_LDADD = tests/merge/libsample.a $(UNIT_LIBS)
tests_merge_packing_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_merge_packing_LDADD = tests/merge/libsample.a $(UNIT_LIBS)
tests_merge_reading_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_merge_reading_LDADD = tests/merge/libsample.a $(UNIT_LIBS)
tests_merge_rules_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_merge_rules_LDADD = tests/merge/libsample.a $(UNIT_LIBS)

# Not tests themselves: bats files run the first two, and scripts/fuzz the last.
EXTRA_PROGRAMS = tests/merge/count-held tests/merge/fuzz-replay tests/merge/fuzzer
check_DATA = tests/merge/count-held tests/merge/fuzz-replay
CLEANFILES += $(EXTRA_PROGRAMS)

tests_merge_count_held_SOURCES = tests/merge/count_held.c
tests_merge_count_held_LDADD = $(MERGE_LIBS)

TEXT_CHECK_FILES = tests/merge/text_check.c tests/merge/text_check.h
FUZZ_FILES = tests/merge/fuzz_input.c tests/merge/fuzz_input.h tests/merge/fuzz_run.c $(TEXT_CHECK_FILES)
FUZZ_LIBS = $(filter-out %main.$(OBJEXT),$(hybrid_OBJECTS)) $(MERGE_LIBS)
FUZZ_WRAPS = -Wl,--wrap=exit,--wrap=salvage_node

tests_merge_fuzz_replay_SOURCES = tests/merge/fuzz_replay.c $(FUZZ_FILES)
tests_merge_fuzz_replay_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_merge_fuzz_replay_LDFLAGS = $(FUZZ_WRAPS)
tests_merge_fuzz_replay_LDADD = $(FUZZ_LIBS)
tests_merge_fuzz_replay_DEPENDENCIES = hybrid$(EXEEXT)

tests_merge_fuzzer_SOURCES = tests/merge/fuzz_mutate.c $(FUZZ_FILES)
tests_merge_fuzzer_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_merge_fuzzer_LDFLAGS = $(FUZZ_WRAPS) -fsanitize=fuzzer
tests_merge_fuzzer_LDADD = $(FUZZ_LIBS)
tests_merge_fuzzer_DEPENDENCIES = hybrid$(EXEEXT)
