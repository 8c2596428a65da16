/* A server that answers from the route table, and what its requests share. */
#include "capture/export/export.h"
#include "service/api/internal.h"

struct service *service_start(const struct service_config *config, struct error *err)
{
    struct service *service = xcalloc(1, sizeof *service);

    service->config = config;
    service->pool = store_pool_new(config->database, LIMIT_READERS, "readers");
    service->scrape_pool = store_pool_new(config->database, LIMIT_SCRAPES, "scrapes");
    service->health_pool = store_pool_new(config->database, LIMIT_SCRAPES, "checks of health");
    service->lags = lag_meter_new();
    service->cache = cache_new();
    service->children = config->http.control_token ? children_new(config) : NULL;
    gate_init(&service->live_streams, LIMIT_LIVE_STREAMS, "live streams");
    gate_init(&service->statements, LIMIT_STATEMENTS, "SQL statements");
    service->server = server_start(&config->http, router_answer, service, err);
    if (service->server)
        return service;
    service_stop(service);
    return NULL;
}

const char *service_url(const struct service *service)
{
    return server_url(service->server);
}

void service_await_recorder(struct service *service, bool awaited)
{
    service->recorder_awaited_ns = awaited ? clock_monotonic_ns() : 0;
}

void service_offer_recording(struct service *service, int64_t capture, int stop_fd)
{
    if (service->children)
        children_adopt(service->children, capture, stop_fd);
}

void service_stop(struct service *service)
{
    if (!service)
        return;
    server_stop(service->server);
    children_free(service->children);
    cache_free(service->cache);
    lag_meter_free(service->lags);
    store_pool_free(service->pool);
    store_pool_free(service->scrape_pool);
    store_pool_free(service->health_pool);
    free(service);
}
