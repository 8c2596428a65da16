/* A value is an exact integer, a real, or not measured. A sample is a value with its coverage. */
#ifndef PMUDB_CAPTURE_SAMPLE_H
#define PMUDB_CAPTURE_SAMPLE_H

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum value_type {
    VALUE_NULL,
    VALUE_INTEGER,
    VALUE_REAL,
};

/* All zero is "not measured". */
struct value {
    enum value_type type;
    union {
        int64_t integer;
        double real;
    };
};

/* All zero is "not measured". */
struct sample {
    struct value value;
    double coverage; /* the share of the interval that was measured: 0 for NULL, else up to 1 */
};

/* Room for any value as text, with its terminator. */
#define VALUE_TEXT_SIZE 32

static inline struct value value_null(void)
{
    return (struct value){.type = VALUE_NULL};
}

static inline struct value value_integer(int64_t integer)
{
    return (struct value){.type = VALUE_INTEGER, .integer = integer};
}

/* A whole number of up to 2^53 becomes an integer, and NaN or infinity becomes NULL. */
struct value value_real(double real);

/* 0 for NULL. */
static inline double value_as_double(struct value value)
{
    return value.type == VALUE_REAL ? value.real : (double)value.integer;
}

/* Neither may be NULL. */
static inline bool value_less(struct value a, struct value b)
{
    if (a.type == VALUE_INTEGER && b.type == VALUE_INTEGER)
        return a.integer < b.integer;
    return value_as_double(a) < value_as_double(b);
}

/* Writes a JSON number that reads back as the same value ("" for NULL); returns its length. */
size_t value_format(struct value value, char text[VALUE_TEXT_SIZE]);

/* A new reference: an integer, a real or null. */
json_t *value_json(struct value value);

static inline struct sample sample_null(void)
{
    return (struct sample){.coverage = 0};
}

/* A fully measured integer. */
static inline struct sample sample_integer(int64_t integer)
{
    return (struct sample){.value = value_integer(integer), .coverage = 1};
}

/* A fully measured number; see value_real. */
static inline struct sample sample_real(double real)
{
    struct value value = value_real(real);

    return (struct sample){.value = value, .coverage = value.type != VALUE_NULL};
}

/* A running sum that cannot overflow: integers are added in 128 bits. Start from all zero. */
struct sum {
    uint64_t low;
    int64_t high;
    double real;
};

static inline void sum_add_integer(struct sum *sum, int64_t integer)
{
    sum->low += (uint64_t)integer;
    sum->high += (sum->low < (uint64_t)integer) - (integer < 0);
}

/* NULL adds nothing. */
static inline void sum_add(struct sum *sum, struct value value)
{
    if (value.type == VALUE_INTEGER)
        sum_add_integer(sum, value.integer);
    else if (value.type == VALUE_REAL)
        sum->real += value.real;
}

static inline void sum_merge(struct sum *sum, const struct sum *other)
{
    sum->low += other->low;
    sum->high += other->high + (sum->low < other->low);
    sum->real += other->real;
}

/* The exact integer if the sum is one and fits 64 bits, else the nearest real. */
struct value sum_value(const struct sum *sum);

#endif
