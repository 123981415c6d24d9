hybrid_SOURCES = \
	cli/announce.c \
	cli/attempt.c \
	cli/calls.c \
	cli/collect.c \
	cli/command.c \
	cli/command.h \
	cli/core.c \
	cli/core.h \
	cli/explain.c \
	cli/gdb.c \
	cli/hang_cores.c \
	cli/hang_cores.h \
	cli/job_stderr.c \
	cli/job_stderr.h \
	cli/library.c \
	cli/library.h \
	cli/list.c \
	cli/main.c \
	cli/merge.c \
	cli/on_report.c \
	cli/on_report.h \
	cli/pack.c \
	cli/profile.c \
	cli/run.c \
	cli/show.c \
	cli/snapshot.c \
	cli/source.c \
	cli/source.h \
	cli/stacks.c \
	cli/stacks_static.c \
	cli/stacks_static.h \
	cli/stored_report.c \
	cli/stored_report.h \
	cli/summarize.c \
	cli/time_limit.c \
	cli/time_limit.h \
	cli/vars.c \
	cli/warn.c

include cli/attach/local.mk
include cli/doctor/local.mk

# Only its one file sees the MPI, whose own compiler builds and links it.
if HAVE_MPICC
bin_PROGRAMS += hybrid-merge-mpi
endif
hybrid_merge_mpi_SOURCES = cli/command.c cli/merge.c cli/source.c cli/stored_report.c
hybrid_merge_mpi_LDADD = cli/merge_mpi.$(OBJEXT) $(MERGE_LIBS)
hybrid_merge_mpi_DEPENDENCIES = cli/merge_mpi.$(OBJEXT) libmerge.a libformat.la
hybrid_merge_mpi_LINK = $(LIBTOOL) $(AM_V_lt) --tag=CC --mode=link $(MPICC) $(CFLAGS) $(LDFLAGS) -o $@
EXTRA_DIST += cli/merge_mpi.c

# It is built again with the library, whose headers are those that it has.
cli/merge_mpi.$(OBJEXT): cli/merge_mpi.c cli/command.$(OBJEXT) libmerge.a
	$(AM_V_CC)$(MPICC) $(AM_CPPFLAGS) $(CPPFLAGS) $(AM_CFLAGS) $(CFLAGS) -c -o $@ $(srcdir)/cli/merge_mpi.c
