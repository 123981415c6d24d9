hybrid_SOURCES += \
	cli/attach.c \
	cli/attach/dump.c \
	cli/attach/dump.h \
	cli/attach/halt.c \
	cli/attach/halt.h \
	cli/attach/image.c \
	cli/attach/image.h \
	cli/attach/meaning.c \
	cli/attach/meaning.h \
	cli/attach/short_write.c \
	cli/attach/short_write.h \
	cli/attach/targets.c \
	cli/attach/targets.h \
	cli/attach/watch.c \
	cli/attach/watch.h
