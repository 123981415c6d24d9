#include "format/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { LEASE_LOOKS = 300, LEASE_LOOK_NS = 10000000 };

int file_open(const char *path, int flags)
{
    /* O_NONBLOCK: someone may have put a pipe under that name. */
    flags |= O_CLOEXEC | O_NOFOLLOW | O_NOCTTY | O_NONBLOCK;
    /* It also fails on a file that a server has leased to a client, which is then recalled. */
    for (int look = 0;; look++) {
        int fd = (int)syscall(SYS_openat, AT_FDCWD, path, flags, 0600);
        if (fd >= 0 || errno != EWOULDBLOCK || look == LEASE_LOOKS)
            return fd;
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = LEASE_LOOK_NS}, NULL);
    }
}

int file_open_own(const char *path, int flags, struct stat *status)
{
    int fd = file_open(path, flags);
    if (fd < 0 || (fstat(fd, status) == 0 && S_ISREG(status->st_mode) &&
                   status->st_uid == geteuid() && status->st_nlink <= 1))
        return fd;
    file_close(fd);
    errno = EPERM;
    return -1;
}

void file_close(int fd)
{
    syscall(SYS_close, fd);
}

int file_finish(int fd, int error)
{
    return syscall(SYS_close, fd) == 0 || error ? error : errno;
}

bool file_size_is_allowed(uint64_t size)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur;
}

static bool may_write(int fd, size_t size)
{
    struct stat status;
    if (file_size_is_allowed(RLIM_INFINITY) || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    off_t position = fcntl(fd, F_GETFL) & O_APPEND ? status.st_size : lseek(fd, 0, SEEK_CUR);
    return file_size_is_allowed((uint64_t)position + size);
}

int file_write(int fd, const void *bytes, size_t size)
{
    if (size > 0 && !may_write(fd, size))
        return EFBIG;
    for (const char *next = bytes; size > 0;) {
        long written = syscall(SYS_write, fd, next, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return written < 0 ? errno : ENOSPC;
        next += written;
        size -= (size_t)written;
    }
    return 0;
}

int file_save(const char *path, const void *bytes, size_t size)
{
    int fd = file_open(path, O_WRONLY | O_CREAT | O_TRUNC);
    if (fd < 0)
        return errno;
    return file_finish(fd, file_write(fd, bytes, size));
}

bool file_claim(const char *path)
{
    int fd = file_open(path, O_WRONLY | O_CREAT | O_EXCL);
    if (fd >= 0)
        file_close(fd);
    return fd >= 0 || errno != EEXIST;
}

static bool is_own_folder(const struct stat *status)
{
    return S_ISDIR(status->st_mode) && status->st_uid == geteuid() && !(status->st_mode & S_IWOTH);
}

bool folder_is_own(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && is_own_folder(&status);
}

int folder_make(const char *path)
{
    if (mkdir(path, 0700) == 0)
        return 0;
    int error = errno;
    struct stat status;
    if (lstat(path, &status) != 0)
        return error;
    return is_own_folder(&status) ? 0 : EPERM;
}

ssize_t file_read(int fd, void *bytes, size_t size)
{
    size_t total = 0;
    while (total < size) {
        long count = syscall(SYS_read, fd, (char *)bytes + total, size - total);
        if (count < 0 && errno == EINTR)
            continue;
        if (count < 0 && total == 0)
            return -1;
        if (count <= 0)
            break;
        total += (size_t)count;
    }
    return (ssize_t)total;
}

ssize_t file_load(const char *path, char *text, size_t size)
{
    text[0] = '\0';
    int fd = file_open(path, O_RDONLY);
    if (fd < 0)
        return -1;
    ssize_t count = file_read(fd, text, size - 1);
    file_close(fd);
    text[count < 0 ? 0 : count] = '\0';
    return count;
}

bool file_is_held(const char *path)
{
    int fd = file_open(path, O_RDONLY);
    if (fd < 0)
        return errno != ENOENT; /* when in doubt, nobody is declared dead */
    bool held = flock(fd, LOCK_EX | LOCK_NB) != 0;
    file_close(fd);
    return held;
}

bool folder_each(const char *path, bool (*visit)(const char *name, void *context), void *context)
{
    int fd = file_open(path, O_RDONLY | O_DIRECTORY);
    if (fd < 0)
        return false;
    _Alignas(struct dirent64) char buffer[2048];
    bool going = true;
    for (long size; going && (size = syscall(SYS_getdents64, fd, buffer, sizeof buffer)) > 0;) {
        for (long at = 0; going && at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(buffer + at);
            going = entry->d_name[0] == '.' || visit(entry->d_name, context);
            at += entry->d_reclen;
        }
    }
    file_close(fd);
    return going;
}

static bool differs_from(const char *name, void *wanted)
{
    bool differs = strcmp(name, *(const char **)wanted) != 0;
    if (!differs)
        *(const char **)wanted = NULL;
    return differs;
}

bool folder_lists(const char *path, const char *name)
{
    folder_each(path, differs_from, &name);
    return !name;
}

bool file_each_line(const char *path, bool (*visit)(char *line, void *context), void *context)
{
    int fd = file_open(path, O_RDONLY);
    if (fd < 0)
        return false;
    char chunk[4096];
    char line[4096];
    size_t length = 0;
    bool going = true;
    for (ssize_t size; going && (size = file_read(fd, chunk, sizeof chunk)) > 0;) {
        for (const char *next = chunk, *end = chunk + size; going && next < end;) {
            const char *newline = memchr(next, '\n', (size_t)(end - next));
            size_t piece = (size_t)((newline ? newline : end) - next);
            size_t kept = piece < sizeof line - 1 - length ? piece : sizeof line - 1 - length;
            memcpy(line + length, next, kept);
            length += kept;
            if (!newline)
                break;
            line[length] = '\0';
            length = 0;
            going = visit(line, context);
            next = newline + 1;
        }
    }
    file_close(fd);
    return going;
}
