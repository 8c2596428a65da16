/* What one service will take on. docs/limits.md lists these for users. */
#ifndef PMUDB_SERVICE_LIMITS_H
#define PMUDB_SERVICE_LIMITS_H

enum {
    LIMIT_CONNECTIONS = 512,    /* past this, a new one displaces the longest idle */
    LIMIT_REQUEST_SECONDS = 10, /* to send a whole request, from its first line on */
    LIMIT_IDLE_SECONDS = 30,    /* between requests, or without taking any of a reply */
    LIMIT_HEADER_BYTES = 32768, /* the URL and headers, with the library's own bookkeeping */
    LIMIT_BODY_BYTES = 1 << 20,
    LIMIT_PARAMETERS = 256,
    LIMIT_READERS = 12,      /* requests that read the database at once; others wait */
    LIMIT_WAIT_SECONDS = 30, /* for a turn, before a 503 */
    LIMIT_DOWNLOADS = 32,    /* replies too long to be sent in one piece */
    LIMIT_STALL_SECONDS = 5, /* after which a download gives way to one that waits */
    LIMIT_LIVE_STREAMS = 64,
    LIMIT_WHOLE_REPLY_BYTES = 1 << 20,
    LIMIT_CACHE_BYTES = 16 << 20,
};

#endif
