/* Suggests a correction for a mistyped name. */
#pragma once

#include "opal/common.h"

/* Starts with only `input` set. */
typedef struct {
    const char *input;
    const char *best_name; /* nullptr while nothing is close */
    int distance;
} sluice_suggestion_t;

/* Sets `best_name` to `name` if that is close to `input`, and closer than all earlier candidates. */
void sluice_suggestion_update(sluice_suggestion_t *suggestion, const char *name);
