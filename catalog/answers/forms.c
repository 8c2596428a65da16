/* The JSON forms and the parameters that several answers share. */
#include "catalog/answers/internal.h"
#include "common/number/number.h"
#include "common/text/text.h"

json_t *lookup_revision_json(int revision)
{
    return revision < 0 ? json_null() : json_sprintf("r%dp%d", revision >> 4, revision & 0xf);
}

/* An attribute never replaces one of our own keys. */
static json_t *with_attributes(json_t *object, const struct attributes *attributes)
{
    json_t *written = attributes_to_json(attributes);

    json_object_update_missing(object, written);
    json_decref(written);
    return object;
}

json_t *lookup_option_json(const struct lookup_option *option)
{
    if (!option)
        return json_null();
    return json_pack("{so so so}", "name", json_text(option->name), "code",
                     optional_code_json(option->has_code, option->code), "description",
                     json_text(option->description));
}

static json_t *spelt_option_json(struct lookup *lookup, const struct lookup_pmu *pmu,
                                 const struct lookup_event *event,
                                 const struct lookup_option *option)
{
    json_t *object = lookup_option_json(option);

    json_object_set_new(object, "perf", json_text(lookup_event_perf(lookup, pmu, event, option)));
    return object;
}

json_t *lookup_event_json(struct lookup *lookup, const struct lookup_pmu *pmu,
                          const struct lookup_event *event, const struct lookup_option *only)
{
    if (!event)
        return json_null();

    json_t *object = json_object();
    json_t *options = json_array();

    json_object_set_new(object, "catalog", json_text(event->catalog));
    json_object_set_new(object, "code", optional_code_json(event->has_code, event->code));
    json_object_set_new(object, "counter", json_text(event->counter));
    json_object_set_new(object, "mnemonic", json_text(event->mnemonic));
    json_object_set_new(object, "perf", json_text(lookup_event_perf(lookup, pmu, event, only)));
    json_object_set_new(object, "title", json_text(event->title));
    json_object_set_new(object, "name", json_text(event->name));
    json_object_set_new(object, "description", json_text(event->description));
    json_object_set_new(object, "category", json_text(event->category));
    json_object_set_new(object, "unit", json_text(event->unit));
    json_object_set_new(object, "class", json_text(event->class));
    json_object_set_new(object, "display", json_text(event->display));
    json_object_set_new(object, "multiplier", json_finite(event->multiplier));
    json_object_set_new(object, "per_cpu", json_boolean(event->per_cpu));
    json_object_set_new(object, "average_cores", json_boolean(event->average_cores));
    json_object_set_new(object, "percentage", json_boolean(event->percentage));
    if (event->has_config1)
        json_object_set_new(object, "config1", json_code(event->config1));
    if (event->terms)
        json_object_set_new(object, "terms", json_text(event->terms));
    if (event->option_set)
        json_object_set_new(object, "option_set", json_text(event->option_set));
    if (only)
        json_object_set_new(object, "option", spelt_option_json(lookup, pmu, event, only));
    for (size_t i = 0; i < event->options.count; i++)
        if (!only || only == event->options.items[i])
            json_array_append_new(options,
                                  spelt_option_json(lookup, pmu, event, event->options.items[i]));
    json_object_set_new(object, "options", options);
    return with_attributes(object, &event->attributes);
}

json_t *lookup_pmu_json(const struct lookup_pmu *pmu)
{
    json_t *object = json_object();

    json_object_set_new(object, "id", json_text(pmu->id));
    json_object_set_new(object, "kind", json_text(pmu_kind_name(pmu->kind)));
    json_object_set_new(object, "core", json_text(pmu->core));
    json_object_set_new(object, "counters", optional_count_json(pmu->counters));
    json_object_set_new(object, "has_cycles", json_boolean(pmu->has_cycles));
    json_object_set_new(object, "counter_set", json_text(pmu->counter_set));
    json_object_set_new(object, "catalog", json_text(pmu->catalog));
    if (pmu->device)
        json_object_set_new(object, "device", json_text(pmu->device));
    return with_attributes(object, &pmu->attributes);
}

void catalog_add_reading(json_t *body, const struct lookup_pmu *core)
{
    json_t *others = json_array();

    for (size_t i = 0; i < core->others.count; i++)
        json_array_append_new(others, json_text(core->others.items[i]));
    json_object_set_new(body, "others", others);
    json_object_set_new(body, "resolved", json_text(core->resolved));
}

json_t *lookup_core_json(const struct lookup_pmu *core)
{
    json_t *body =
        json_pack("{so so}", "cpuid", json_text(core->cpuid), "pmu", lookup_pmu_json(core));

    catalog_add_reading(body, core);
    return body;
}

json_t *answer_with_lookup(lookup_answer_fn *answer, struct store *store,
                           const struct params *params, struct error *err)
{
    struct lookup *lookup = lookup_open(store, params_get(params, "catalog"), err);
    json_t *body = lookup ? answer(lookup, params, err) : NULL;

    lookup_close(lookup);
    return body;
}

const char *param_required(const struct params *params, const char *name, struct error *err)
{
    const char *value = params_get(params, name);

    if (!value)
        error_format(err, ERROR_USAGE, "'%s' is missing", name);
    return value;
}

const struct lookup_pmu *param_core(struct lookup *lookup, const struct params *params,
                                    const char *name, struct error *err)
{
    const char *cpuid = param_required(params, name, err);

    return cpuid ? lookup_core(lookup, cpuid, err) : NULL;
}

bool code_parse(const char *text, uint64_t *code)
{
    text = text_skip_spaces(text);
    if (text_starts_with_nocase(text, "r"))
        return number_parse_u64(text + 1, 16, code);
    return number_parse_u64(text, text_starts_with_nocase(text, "0x") ? 16 : 10, code);
}

void note_add(json_t *body, const char *format, ...)
{
    const char *before = json_get_text(body, "note");
    va_list args;

    va_start(args, format);
    char *clause = xvasprintf(format, args);
    va_end(args);

    char *note = before ? xasprintf("%s; %s", clause, before) : NULL;

    json_object_set_new(body, "note", json_text(note ? note : clause));
    free(note);
    free(clause);
}

json_t *paged_json(const char *key, json_t *items, const struct page *page)
{
    int64_t total = (int64_t)json_array_size(items);
    json_t *part = json_array();
    json_t *body = json_pack("{so}", key, part);

    for (int64_t i = page->offset; i < total && i - page->offset < page->limit; i++)
        json_array_append(part, json_array_get(items, (size_t)i));
    page_describe(page, total, body);
    json_decref(items);
    return body;
}
