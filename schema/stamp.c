/*
 * Tells whose a write-ahead log is. SQLite cannot: it applies whatever log has the right name.
 *
 * So the first transaction of each log gives the one row of log_stamp a new random token, and keeps
 * the one before. The log's own file holds the earlier token or, once checkpoints have begun, a
 * page that is in the log. Both files are read as bytes: https://www.sqlite.org/fileformat.html.
 */
#include <endian.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#ifndef STATX_BTIME /* musl has statx only from 1.2.5 */
#include <linux/stat.h>
#endif

#include "schema/internal.h"

enum {
    LOG_MAGIC = 0x377f0682, /* plus 1 if its checksums are big-endian */
    SMALLEST_PAGE = 512,
    LARGEST_PAGE = 65536,
};

/* Numbers in these two are big-endian. */
struct log_frame {
    uint32_t page, pages_at_commit, salt[2], checksum[2];
};

struct log_start {
    uint32_t magic, version, page_size, sequence, salt[2], checksum[2];
    struct log_frame first;
};

/* The columns of log_stamp, as they end its page. */
struct stamp {
    char signature[16];
    uint64_t previous, token;
    uint64_t file, place; /* the database's inode, and place_of its log */
};

static const char signature[16] = "\0pmudb log mark";

/* Changes when the log is moved or copied; inode numbers alone come back. 0 if unknown. */
static uint64_t place_of(int log, const char *path)
{
    struct statx status;

    if (syscall(SYS_statx, log, "", AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &status) < 0 ||
        !(status.stx_mask & STATX_BTIME))
        return 0;
    uint64_t facts[] = {status.stx_ino, (uint64_t)status.stx_btime.tv_sec,
                        status.stx_btime.tv_nsec};
    return hash_bytes(hash_bytes(0, facts, sizeof facts), path, strlen(path));
}

int stamp_renew(struct store *store, struct error *err)
{
    uint64_t file = store->file.st_ino, place = place_of(store->log_fd, store->path);

    return store_run(store, err,
                     "UPDATE log_stamp SET signature = ?, previous = token, token = randomblob(8),"
                     " file = ?, place = ?",
                     "bbb", signature, sizeof signature, &file, sizeof file, &place, sizeof place);
}

static void add_to_checksum(uint32_t sum[2], const void *bytes, size_t size, bool big_endian)
{
    for (size_t at = 0; at < size; at += 2 * sizeof(uint32_t)) {
        uint32_t pair[2];

        memcpy(pair, (const char *)bytes + at, sizeof pair);
        sum[0] += (big_endian ? be32toh(pair[0]) : le32toh(pair[0])) + sum[1];
        sum[1] += (big_endian ? be32toh(pair[1]) : le32toh(pair[1])) + sum[0];
    }
}

/* Gives false if the log has no whole first frame, and SQLite would take nothing from it. */
static bool read_start(int log, struct log_start *start, struct stamp *stamp)
{
    if (pread(log, start, sizeof *start, 0) != sizeof *start)
        return false;
    uint32_t magic = be32toh(start->magic), size = be32toh(start->page_size), sum[2] = {0};
    if ((magic & ~1U) != LOG_MAGIC || size < SMALLEST_PAGE || size > LARGEST_PAGE ||
        size & (size - 1))
        return false;

    char *page = xmalloc(size);
    bool is_whole = pread(log, page, size, sizeof *start) == (ssize_t)size;
    if (is_whole) {
        add_to_checksum(sum, start, offsetof(struct log_start, checksum), magic & 1);
        add_to_checksum(sum, &start->first, offsetof(struct log_frame, salt), magic & 1);
        add_to_checksum(sum, page, size, magic & 1);
        memcpy(stamp, page + size - sizeof *stamp, sizeof *stamp);
    }
    free(page);
    return is_whole && sum[0] == be32toh(start->first.checksum[0]) &&
           sum[1] == be32toh(start->first.checksum[1]);
}

/* Through SQLite's descriptor, since closing one of our own would drop its locks. */
static bool read_database(const struct store *store, void *bytes, int size, int64_t offset)
{
    sqlite3_file *file = store_main_file(store);

    return file->pMethods->xRead(file, bytes, size, offset) == SQLITE_OK;
}

uint32_t stamp_logged_page_size(const struct store *store)
{
    unsigned char header[20];

    if (!read_database(store, header, sizeof header, 0) || header[HEADER_MODE_AT] != 2)
        return 0;
    return (uint32_t)header[16] << 8 | (uint32_t)header[17] << 16;
}

/* Whether any version of the stamp's page in the log ends as the database's does. */
static bool log_holds(int log, const struct log_start *start, const struct stamp *wanted)
{
    off_t size = (off_t)sizeof(struct log_frame) + be32toh(start->page_size);
    struct log_frame frame;
    struct stamp stamp;

    for (off_t at = offsetof(struct log_start, first);
         pread(log, &frame, sizeof frame, at) == sizeof frame &&
         memcmp(frame.salt, start->salt, sizeof frame.salt) == 0;
         at += size)
        if (frame.page == start->first.page &&
            pread(log, &stamp, sizeof stamp, at + size - (off_t)sizeof stamp) == sizeof stamp &&
            memcmp(&stamp, wanted, sizeof stamp) == 0)
            return true;
    return false;
}

static enum log_owner compare(const struct store *store, int log, const struct log_start *start,
                              const struct stamp *logged)
{
    int64_t page_size = be32toh(start->page_size);
    struct stamp filed;

    if (stamp_logged_page_size(store) != page_size)
        return LOG_FOREIGN;
    if (!start->first.pages_at_commit ||
        memcmp(logged->signature, signature, sizeof signature) != 0)
        return LOG_UNSTAMPED;
    /* The log has stayed where it was and the file has not, however alike the new one is. */
    if (logged->file != store->file.st_ino && logged->place &&
        logged->place == place_of(log, store->path))
        return LOG_FOREIGN;
    if (!read_database(store, &filed, sizeof filed,
                       be32toh(start->first.page) * page_size - (int64_t)sizeof filed))
        return LOG_FOREIGN;
    return filed.token == logged->previous || log_holds(log, start, &filed) ? LOG_OURS
                                                                            : LOG_FOREIGN;
}

enum log_owner stamp_find_owner(const struct store *store, int log)
{
    struct log_start start, again;
    struct stamp stamp;

    while (log >= 0 && read_start(log, &start, &stamp)) {
        enum log_owner owner = compare(store, log, &start, &stamp);

        /* A writer may have begun the log again meanwhile. */
        if (owner != LOG_FOREIGN || (pread(log, &again, sizeof again, 0) == sizeof again &&
                                     memcmp(&start, &again, sizeof start) == 0))
            return owner;
    }
    return LOG_EMPTY;
}
