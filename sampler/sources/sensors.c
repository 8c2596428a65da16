/* The state of a source whose every series is a file that holds one integer. */
#include <string.h>

#include "common/number/number.h"
#include "sampler/sources/internal.h"

struct sensor {
    struct kernel_file file;
    size_t slot;
    int divisor;
    bool gauge;
    struct odometer odometer;
};

struct sensors {
    struct sensor *items;
    size_t count;
};

void sensors_add(void **state, struct row *row, const struct series *series, const char *path,
                 int divisor)
{
    if (!*state)
        *state = xcalloc(1, sizeof(struct sensors));
    struct sensors *sensors = *state;
    struct sensor *sensor = ARRAY_PUSH(sensors->items, sensors->count);

    kernel_file_init(&sensor->file, "%s", path);
    sensor->slot = row_declare(row, series);
    sensor->divisor = divisor;
    sensor->gauge = series->kind == SERIES_GAUGE;
}

static bool read_sensor(struct sensor *sensor, int64_t *value)
{
    const char *text = kernel_file_read(&sensor->file);
    bool valid = text && number_parse_int(text, value);

    if (sensor->gauge)
        return valid;
    odometer_begin(&sensor->odometer);
    if (valid && *value >= 0)
        odometer_update(&sensor->odometer, (uint64_t)*value);
    *value = sensor->odometer.increase;
    return sensor->odometer.measured;
}

void sensors_read(void *state, int64_t dt_ns, struct row *row)
{
    struct sensors *sensors = state;

    (void)dt_ns;
    for (size_t i = 0; i < sensors->count; i++) {
        struct sensor *sensor = &sensors->items[i];
        int64_t value;

        if (!read_sensor(sensor, &value))
            continue;
        if (value % sensor->divisor == 0)
            row_set_int(row, sensor->slot, value / sensor->divisor);
        else
            row_set_real(row, sensor->slot, (double)value / sensor->divisor);
    }
}

void sensors_close(void *state)
{
    struct sensors *sensors = state;

    for (size_t i = 0; i < sensors->count; i++)
        kernel_file_close(&sensors->items[i].file);
    free(sensors->items);
    free(sensors);
}

char *sensors_unique_name(struct map *taken, const char *name)
{
    char *unique = xstrdup(name);

    for (int use = 2; map_get(taken, unique, strlen(unique)); use++) {
        free(unique);
        unique = xasprintf("%s#%d", name, use);
    }
    *map_slot(taken, unique, strlen(unique)) = taken; /* anything but NULL */
    return unique;
}
