/* Replying for a route that is an answer or a stream over the database. */
#include "catalog/model/model.h"
#include "catalog/storage/storage.h"
#include "sampler/host/host.h"
#include "service/api/internal.h"

static int check_wanted(void *context, struct error *err)
{
    const struct turn *turn = context;
    char limit[TIMESTAMP_TEXT_MAX];

    if (!turn->timeout_ns || clock_monotonic_ns() - turn->began_ns < turn->timeout_ns)
        return request_check_wanted(turn->request, err);
    duration_format(limit, turn->timeout_ns);
    return error_set(err, ERROR_LIMIT,
                     "the request passed the time limit of %s; ask for less, or raise the "
                     "service's --query-timeout",
                     limit);
}

int turn_begin(struct turn *turn, struct store_pool *pool, struct request *request,
               int64_t timeout_ns, struct error *err)
{
    *turn = (struct turn){.pool = pool, .request = request, .timeout_ns = timeout_ns};
    if (store_pool_borrow(pool, request, &turn->loan, err) < 0)
        return -1;
    turn->began_ns = clock_monotonic_ns();
    store_set_wanted(turn->loan.store, check_wanted, turn);
    return 0;
}

void turn_end(struct turn *turn, struct transfer *keeper)
{
    store_set_wanted(turn->loan.store, NULL, NULL);
    if (keeper)
        keeper->store = store_pool_keep(turn->pool, &turn->loan);
    else
        store_pool_return(turn->pool, &turn->loan);
}

/* Leaves *body NULL, and the rest in transfer, if the stream is too long to take at once. */
static int pull_start(struct transfer *transfer, struct body **body, struct error *err)
{
    struct stream *stream = transfer->stream;
    int more = 1;

    while (more > 0 && transfer->pending.length < LIMIT_WHOLE_REPLY_BYTES)
        more = stream->next(stream, &transfer->pending, err);
    if (more == 0)
        *body = body_new(&transfer->pending, stream->content_type);
    return more < 0 ? -1 : 0;
}

static int expand_host(const struct route *route, struct params *params, struct error *err)
{
    for (const struct parameter *const *p = route->parameters; p && *p; p++)
        if ((*p)->is_cpuid && host_alias_expand(params, (*p)->name, err) < 0)
            return -1;
    return 0;
}

static int run_handler(const struct route *route, struct params *params, struct store *store,
                       struct transfer *transfer, struct body **body, struct error *err)
{
    static const char *const formats[] = {"json", "csv", NULL};
    int wants_csv = 0;

    if (expand_host(route, params, err) < 0 ||
        (route->as_csv && params_choice(params, "format", formats, &wants_csv, err) < 0))
        return -1;
    if (route->open) {
        transfer->stream = route->open(store, params, err);
        return transfer->stream ? pull_start(transfer, body, err) : -1;
    }
    json_t *value = answer_run(route->answer, store, params, err);
    if (!value)
        return -1;
    if (wants_csv) {
        transfer->stream = route->as_csv(value);
        return pull_start(transfer, body, err);
    }
    *body = reply_json_body(value);
    return 0;
}

static int build(const struct route *route, struct params *params, struct store *store,
                 struct transfer *transfer, struct body **body, struct error *err)
{
    int rc = run_handler(route, params, store, transfer, body, err);

    if (store_check_wanted(store, err) == 0)
        return rc;
    /* An answer that took an interrupted look-up for a missing thing would be wrong. */
    body_release(*body);
    *body = NULL;
    return -1;
}

static bool is_cached(const struct route *route, const struct params *params)
{
    for (const struct parameter *const *p = route->parameters; p && *p; p++)
        if ((*p)->skips_cache && params_get(params, (*p)->name))
            return false;
    return route->cached;
}

/* The stamp and the answer come from one snapshot, so an import can leave nothing stale. */
static int build_cached(struct cache *cache, const struct route *route, struct request *request,
                        const struct loan *loan, struct transfer *transfer, struct body **body,
                        struct error *err)
{
    struct commit_mark mark;
    bool has_mark = store_commit_mark(loan->store, &mark);
    struct cache_stamp stamp = {loan->epoch,
                                has_mark ? cache_known_generation(cache, &mark, loan->epoch) : -1};

    if (stamp.generation >= 0 && (*body = cache_find(cache, request->target, stamp)))
        return 0;
    if (store_begin_read(loan->store, err) < 0)
        return -1;
    stamp.generation = catalog_generation(loan->store, err);
    if (has_mark)
        cache_note_generation(cache, &mark, stamp);
    int rc = stamp.generation < 0 ? -1 : 0;
    if (rc == 0 && !(*body = cache_find(cache, request->target, stamp))) {
        rc = build(route, &request->params, loan->store, transfer, body, err);
        if (*body)
            cache_put(cache, request->target, stamp, *body);
    }
    store_end_read(loan->store);
    return rc;
}

/* Replies with the body if there is one, else with the stream, and releases both. */
static int deliver(struct request *request, struct transfer *transfer, struct body *body, int rc,
                   struct error *err)
{
    if (body)
        reply_body(request, body, transfer->stream ? transfer->stream->filename : NULL);
    else if (rc == 0 && (rc = reply_download(request, transfer, err)) == 0)
        return 0;
    transfer_close(transfer);
    return rc;
}

int reading_reply(struct service *service, const struct route *route, struct request *request,
                  struct error *err)
{
    int64_t timeout_ns = route->untimed ? 0 : service->config->query_timeout_ns;
    struct transfer transfer = {0};
    struct body *body = NULL;
    struct turn turn;

    if (turn_begin(&turn, service->pool, request, timeout_ns, err) < 0)
        return -1;
    const struct loan *loan = &turn.loan;
    int rc = is_cached(route, &request->params)
                 ? build_cached(service->cache, route, request, loan, &transfer, &body, err)
                 : build(route, &request->params, loan->store, &transfer, &body, err);
    /* A download goes on with the store. Any other stream is closed before that is lent again. */
    bool is_download = rc == 0 && !body;
    if (is_download)
        turn_end(&turn, &transfer);
    rc = deliver(request, &transfer, body, rc, err);
    if (!is_download)
        turn_end(&turn, NULL);
    return rc;
}

int reading_reply_stream(struct request *request, struct stream *stream, struct error *err)
{
    struct transfer transfer = {.stream = stream};
    struct body *body = NULL;
    int rc = pull_start(&transfer, &body, err);

    return deliver(request, &transfer, body, rc, err);
}
