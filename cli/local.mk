hybrid_SOURCES = \
	cli/announce.c \
	cli/calls.c \
	cli/collect.c \
	cli/command.c \
	cli/command.h \
	cli/core.c \
	cli/core.h \
	cli/gdb.c \
	cli/library.c \
	cli/library.h \
	cli/main.c \
	cli/merge.c \
	cli/profile.c \
	cli/run.c \
	cli/show.c \
	cli/snapshot.c \
	cli/source.c \
	cli/source.h \
	cli/stacks.c \
	cli/stacks_static.c \
	cli/stacks_static.h \
	cli/vars.c \
	cli/warn.c

include cli/doctor/local.mk
