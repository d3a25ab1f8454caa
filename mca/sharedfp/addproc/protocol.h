/* The requests to the helper process of sharedfp addproc. Each reply is one int64_t. */
#pragma once

#include <stdint.h>

enum {
    ADDPROC_FETCH_ADD,      /* replies with the previous value (at first 0), or -1 if out of memory */
    ADDPROC_DELETE_COUNTER, /* the file is closed */
    ADDPROC_DETACH          /* the helper exits when every rank has sent this */
};

typedef struct {
    int64_t type, open_id, increment;
} addproc_request_t;

enum { ADDPROC_REQUEST_WORDS = sizeof(addproc_request_t) / sizeof(int64_t), ADDPROC_TAG = 0 };
