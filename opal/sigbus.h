/* Recovers from SIGBUS in a file mapping, which occurs when the file is truncated or the device fails. */
#pragma once

#include "opal/common.h"

/* Calls `function`. Returns false if it faulted within the `length` bytes at `mapping`, or if the handler
 * could not be installed. Each call installs the handler ahead of the program's, which receives every other
 * fault, and unblocks SIGBUS for its duration. That takes two system calls. */
bool sluice_run_with_sigbus_guard(const void *mapping, int64_t length, void (*function)(void *),
                                  void *argument);
