/* cmocka, and a random number generator. The environment variable SEED selects other cases. */
#pragma once

#include "opal/common.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#define UNIT(name) static void name(void **)
#define EACH(element, array) \
    for (typeof(&(array)[0]) element = (array); (element) < (array) + SLUICE_COUNT_OF(array); (element)++)
#define PICK(array) ((array)[random_int(0, SLUICE_COUNT_OF(array) - 1)])

/* From `low` to `high`, both included. */
int64_t random_int(int64_t low, int64_t high);
void fill_random(void *bytes, int64_t size);

/* Captures standard error between the two calls. The text is valid until the next capture. */
void begin_stderr_capture();
const char *end_stderr_capture();
