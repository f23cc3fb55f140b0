/*
 * Preloaded into the command, it makes the disk fill at a chosen moment. FULL_DISK_AFTER is how many calls that take
 * room succeed. The write that meets the limit stores half of its bytes, and every later call fails. Without that
 * variable nothing fails, and the number of such calls is printed at the end.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* The function that would have been called without this library. */
#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static atomic_long calls;

/* How many more calls would have succeeded, this one included. */
static long take_room(void)
{
    const char *limit = getenv("FULL_DISK_AFTER");
    const long made = calls++;
    return limit ? atol(limit) - made : 1;
}

static int refuse(void)
{
    errno = ENOSPC;
    return -1;
}

__attribute__((destructor)) static void report(void)
{
    if (!getenv("FULL_DISK_AFTER"))
        fprintf(stderr, "%ld calls took room\n", (long)calls);
}

int open64(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    const mode_t mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return flags & O_CREAT && access(path, F_OK) != 0 && take_room() <= 0 ? refuse() : REAL(open64)(path, flags, mode);
}

ssize_t pwrite64(int descriptor, const void *from, size_t size, off64_t offset)
{
    const long room = take_room();
    return room < 0 ? refuse() : REAL(pwrite64)(descriptor, from, room > 0 ? size : size / 2, offset);
}

/* A network file system may accept a write, and only report here that there was no room for it. */
int fdatasync(int descriptor)
{
    return take_room() <= 0 ? refuse() : REAL(fdatasync)(descriptor);
}

int rename(const char *from, const char *to)
{
    return take_room() <= 0 ? refuse() : REAL(rename)(from, to);
}

int mkdir(const char *path, mode_t mode)
{
    return access(path, F_OK) != 0 && take_room() <= 0 ? refuse() : REAL(mkdir)(path, mode);
}
