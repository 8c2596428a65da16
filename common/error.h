/* A failure travels up as a kind, which decides the exit or HTTP status, and a sentence. */
#ifndef PMUDB_COMMON_ERROR_H
#define PMUDB_COMMON_ERROR_H

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

enum error_kind {
    ERROR_FAILED,    /* the machine or the database let us down: exit 1, HTTP 500 */
    ERROR_USAGE,     /* a wrong option or parameter: exit 2, HTTP 400 */
    ERROR_INPUT,     /* bad content, such as a file or a statement: exit 1, HTTP 400 */
    ERROR_NOT_FOUND, /* exit 1, HTTP 404 */
    ERROR_LIMIT,     /* past a documented limit: exit 1, HTTP 400 */
    ERROR_BUSY,      /* worth trying again: exit 1, HTTP 503 */
};

enum {
    ERROR_NEAR_MAX = 8
};

/* Owns no memory, so it needs no clean-up. */
struct error {
    enum error_kind kind;
    char message[1024];
    int n_near;
    char near[ERROR_NEAR_MAX][96]; /* what the user may have meant */
};

void error_format(struct error *err, enum error_kind kind, const char *format, ...)
    PRINTF_LIKE(3, 4);
void error_format_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
void error_format_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* Lets the macros below be both statements and values, with a -1 that analysers can see. */
static inline int error_result(void)
{
    return -1;
}

/* These give -1, for `return error_set(...)`. */
#define error_set(err, kind, ...) (error_format(err, kind, __VA_ARGS__), error_result())
/* ERROR_FAILED, with ": " and errno's text appended. */
#define error_errno(err, ...) (error_format_errno(err, __VA_ARGS__), error_result())
/* Puts context and ": " before the message, and keeps the kind. */
#define error_prefix(err, ...) (error_format_prefix(err, __VA_ARGS__), error_result())

/* Adds a suggestion to an error that is already set. Those past ERROR_NEAR_MAX are dropped. */
void error_add_near(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
