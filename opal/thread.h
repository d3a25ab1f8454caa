/* Helper threads. */
#pragma once

#include "opal/common.h"

/* Starts a detached thread that receives none of the program's signals, only the faults that it causes.
 * Returns 0, or the error number of pthread_create. */
int sluice_thread_start(void *(*run)(void *));
