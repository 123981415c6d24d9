noinst_PROGRAMS += bench/synth-dumps
SYNTH_FILES = bench/synth_program.c bench/synth_program.h bench/synth_rank.c bench/synth_rank.h
bench_synth_dumps_SOURCES = bench/synth_dumps.c $(SYNTH_FILES)
bench_synth_dumps_LDADD = libformat.la -lpthread
