/* Merges the logs that killed jobs have left in the directory of a file. */
#pragma once

#include "tools/recover/target.h"

sluice_status_t recover_file(recovery_t *recovery);
