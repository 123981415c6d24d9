#include "merge/read/sections.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "merge/util/words.h"

FILE *sections_open(const char *path, const char **problem)
{
    struct stat status;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        return fdopen(fd, "rb");
    *problem = fd < 0 ? words("%s", strerror(errno)) : "not a plain file";
    if (fd >= 0)
        close(fd);
    return NULL;
}

static const char *check_header(FILE *file)
{
    struct dump_header header;
    size_t size = fread(&header, 1, sizeof header, file);
    if (size == 0)
        return "the file is empty";
    if (memcmp(header.magic, DUMP_MAGIC, size < sizeof header.magic ? size : sizeof header.magic) !=
        0)
        return "not a file of libhybrid's";
    if (size < sizeof header)
        return "the file is cut short";
    if (header.version > DUMP_VERSION)
        return words(
            "format %u is newer than this hybrid, which reads up to %d; install a later one",
            header.version, DUMP_VERSION);
    return NULL;
}

const char *sections_each(FILE *file, void (*visit)(const struct section *section, void *context),
                          void *context)
{
    const char *problem = check_header(file);
    if (problem)
        return problem;
    char entries[SECTION_MAX_LENGTH];
    struct section section = {.entries = entries};
    struct section_header *header = &section.header;
    for (size_t size; (size = fread(header, 1, sizeof *header, file)) > 0;) {
        if (size < sizeof *header)
            return "the file is cut short";
        if (header->length > sizeof entries || header->entry_size == 0)
            return "a section is damaged, and all after it is lost";
        size_t padded = (header->length + 7U) & ~7U;
        if (fread(entries, 1, padded, file) != padded)
            return "the file is cut short";
        uint32_t sum = dump_checksum(0, (const char *)header + sizeof header->checksum,
                                     sizeof *header - sizeof header->checksum);
        section.count = header->length / header->entry_size;
        if (dump_checksum(sum, entries, header->length) == header->checksum)
            visit(&section, context);
        else
            problem = "a section is damaged";
    }
    return problem;
}

void section_entry(const struct section *section, size_t index, void *into, size_t size)
{
    size_t stored = section->header.entry_size;
    memset(into, 0, size);
    memcpy(into, section->entries + index * stored, stored < size ? stored : size);
}
