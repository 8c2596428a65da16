/* /healthz and /metrics. Each has connections of its own, so that no query can hold it up. */
#include <inttypes.h>

#include "capture/export/export.h"
#include "capture/storage/storage.h"
#include "catalog/storage/storage.h"
#include "service/api/internal.h"

/* Appends an object for each live capture, and words for the last that has fallen behind. */
static int add_recorders(struct lag_meter *meter, struct store *store, json_t *list,
                         struct buffer *trouble, struct error *err)
{
    int64_t *ids = NULL;
    size_t count = 0;
    int rc = capture_list_live(store, &ids, &count, err);

    for (size_t i = 0; rc == 0 && i < count; i++) {
        struct capture *capture = capture_load_header(store, ids[i], err);
        if (!capture) {
            rc = -1;
            break;
        }
        struct lag lag = lag_measure(meter, capture);

        json_array_append_new(list, json_pack("{s:I,s:f,s:b}", "capture", (json_int_t)ids[i], "lag",
                                              (double)lag.ns / NS_PER_S, "behind", lag.is_behind));
        if (lag.is_behind) {
            buffer_truncate(trouble, 0);
            buffer_printf(trouble, "the recorder of capture %" PRId64 " is %" PRId64 " s behind",
                          ids[i], (int64_t)(lag.ns / NS_PER_S));
        }
        capture_free(capture);
    }
    free(ids);
    return rc;
}

/* Not by its command, which may hold secrets: this route needs no token. */
static void name_holder(struct store *store, struct buffer *trouble)
{
    struct lock_holder holder;

    if (!store_lock_holder(store, &holder))
        return;
    if (holder.pid)
        buffer_printf(trouble, "; process %d", holder.pid);
    else
        buffer_add_text(trouble, "; another process");
    buffer_printf(trouble, " holds the writers' lock%s",
                  holder.is_stopped ? ", and is stopped" : "");
}

static int examine(struct service *service, struct store *store, json_t *recorders,
                   struct buffer *trouble, struct error *err)
{
    int64_t awaited_ns = service->recorder_awaited_ns;

    if (store_begin_read(store, err) < 0)
        return -1;
    int rc = catalog_generation(store, err) < 0
                 ? -1
                 : add_recorders(service->lags, store, recorders, trouble, err);
    store_end_read(store);
    if (!trouble->length && awaited_ns && clock_monotonic_ns() - awaited_ns > LAG_ALLOWED_NS)
        buffer_add_text(trouble, "the service's recorder has not begun");
    if (trouble->length)
        name_holder(store, trouble);
    return rc;
}

int health_reply(struct service *service, struct request *request, struct error *err)
{
    struct store_pool *pool = service->health_pool;
    struct buffer trouble = {0};
    struct loan loan;

    if (store_pool_borrow(pool, request, &loan, err) < 0)
        return -1;
    json_t *recorders = json_array();
    int rc = examine(service, loan.store, recorders, &trouble, err);
    store_pool_return(pool, &loan);

    json_t *body =
        json_pack("{s:s,s:s,s:i,s:o}", "status", trouble.length ? "behind" : "ok", "version",
                  PMUDB_VERSION, "format_version", store_format_version(), "recorders", recorders);
    if (rc < 0) {
        json_decref(body);
    } else if (trouble.length) {
        error_set(err, ERROR_BUSY, "%s", trouble.data);
        reply_error_in(request, 0, err, body);
    } else {
        reply_body(request, reply_json_body(body), NULL);
    }
    buffer_free(&trouble);
    return rc;
}

int scrape_reply(struct service *service, struct request *request, struct error *err)
{
    struct buffer text = {0};
    struct turn turn;

    if (turn_begin(&turn, service->scrape_pool, request, service->config->query_timeout_ns, err) <
        0)
        return -1;
    int rc = capture_scrape(turn.loan.store, service->lags, &text, err);
    turn_end(&turn, NULL);
    if (rc == 0)
        reply_body(request, body_new(&text, SCRAPE_CONTENT_TYPE), NULL);
    buffer_free(&text);
    return rc;
}
