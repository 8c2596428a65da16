/* cmocka, after the headers that it needs. */
#ifndef PMUDB_TESTS_UNIT_H
#define PMUDB_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* A test without a fixture. */
#define TEST(name) static void name(void **state __attribute__((unused)))

#endif
