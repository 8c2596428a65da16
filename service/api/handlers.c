/* Routes that need a little more than a call to a lower layer. */
#include "capture/export/export.h"
#include "capture/sql/sql.h"
#include "catalog/answers/answers.h"
#include "catalog/model/model.h"
#include "common/base/base.h"
#include "service/api/internal.h"
#include "service/http/http.h"

int handle_sql(struct request *request, struct error *err)
{
    struct service *service = request->service;

    if (service->config->no_sql) {
        error_set(err, ERROR_USAGE, "SQL is turned off: the service was started with --no-sql");
        return reply_error(request, MHD_HTTP_FORBIDDEN, err);
    }
    struct stream *stream =
        sql_sandbox_run(service->sandbox, service->config->database, &request->params, err);
    return stream ? reading_reply_stream(request, stream, err) : -1;
}

struct stream *open_scrape(struct store *store, const struct params *params, struct error *err)
{
    struct buffer text = {0};

    (void)params;
    if (capture_scrape(store, &text, err) == 0)
        return stream_from_buffer(&text, SCRAPE_CONTENT_TYPE);
    buffer_free(&text);
    return NULL;
}

struct stream *open_configuration(struct store *store, const struct params *params,
                                  struct error *err)
{
    static const char *const formats[] = {"json", "xml", NULL};
    struct buffer text = {0};
    int as_xml = 0;

    if (params_choice(params, "format", formats, &as_xml, err) < 0)
        return NULL;
    if (as_xml)
        return catalog_configuration_xml_open(store, params, err);
    json_t *body = answer_run(catalog_core_configuration, store, params, err);
    if (!body)
        return NULL;
    reply_write_json(&text, body);
    return stream_from_buffer(&text, JSON_TYPE);
}

json_t *answer_health(struct store *store, const struct params *params, struct error *err)
{
    (void)params;
    /* Healthy means that the database can be read. */
    if (catalog_generation(store, err) < 0)
        return NULL;
    return json_pack("{s:s,s:s,s:i}", "status", "ok", "version", PMUDB_VERSION, "format_version",
                     store_format_version());
}
