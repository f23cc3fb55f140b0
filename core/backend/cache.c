#include "backend/cache.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"

enum { FORMAT_VERSION = 1, LARGEST_ENTRY = 1 << 28 };

/* The key follows it, and then the data. */
typedef struct entry_header {
    char magic[8];
    uint64_t version, key_bytes, data_bytes, checksum;
} entry_header;

static entry_header header_for(const char *key, const void *data, size_t size)
{
    return (entry_header){"ttiwave", FORMAT_VERSION, strlen(key), size,
                          ttiw_hash(ttiw_hash(0, key, strlen(key)), data, size)};
}

static char *entry_path(const char *backend, const char *key)
{
    const char *base = secure_getenv("XDG_CACHE_HOME"), *within = "";
    if (!base || base[0] != '/') {
        base = secure_getenv("HOME");
        within = "/.cache";
    }
    if (!base || base[0] != '/')
        return NULL;
    return ttiw_format("%s%s/ttiwave/%s-%016" PRIx64, base, within, backend, ttiw_hash(0, key, strlen(key)));
}

static void *read_entry(const ttiw_file *file, const char *key, size_t *size)
{
    entry_header header;
    struct stat status;
    if (ttiw_read_at(file, 0, &header, sizeof header) != 0 || fstat(file->descriptor, &status) != 0 ||
        header.key_bytes != strlen(key) || header.data_bytes > LARGEST_ENTRY ||
        sizeof header + header.key_bytes + header.data_bytes != (uint64_t)status.st_size)
        return NULL;
    char *bytes = malloc(header.key_bytes + header.data_bytes + 1);
    if (bytes && ttiw_read_at(file, sizeof header, bytes, header.key_bytes + header.data_bytes) == 0) {
        entry_header expected = header_for(key, bytes + header.key_bytes, header.data_bytes);
        if (memcmp(&header, &expected, sizeof header) == 0 && memcmp(bytes, key, header.key_bytes) == 0) {
            *size = header.data_bytes;
            return memmove(bytes, bytes + header.key_bytes, header.data_bytes);
        }
    }
    free(bytes);
    return NULL;
}

void *ttiw_cache_load(const char *backend, const char *key, size_t *size)
{
    TTIW_SCOPED char *path = entry_path(backend, key);
    ttiw_file file = {.descriptor = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1};
    if (file.descriptor < 0)
        return NULL;
    void *data = read_entry(&file, key, size);
    close(file.descriptor);
    return data;
}

static void make_parents(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        mkdir(path, 0700);
        *slash = '/';
    }
}

void ttiw_cache_store(const char *backend, const char *key, const void *data, size_t size)
{
    TTIW_SCOPED char *path = entry_path(backend, key);
    TTIW_SCOPED char *draft = path ? ttiw_format("%s.XXXXXX", path) : NULL;
    if (!draft || size > LARGEST_ENTRY)
        return;
    make_parents(draft);
    ttiw_file file = {.descriptor = mkostemp(draft, O_CLOEXEC)};
    if (file.descriptor < 0)
        return;
    entry_header header = header_for(key, data, size);
    bool written = ttiw_write_at(&file, 0, &header, sizeof header) == 0 &&
                   ttiw_write_at(&file, sizeof header, key, header.key_bytes) == 0 &&
                   ttiw_write_at(&file, (int64_t)(sizeof header + header.key_bytes), data, size) == 0;
    if (close(file.descriptor) != 0 || !written || rename(draft, path) != 0)
        unlink(draft);
}
