/* Replays the staging logs of write-behind that this node can reach, through their links beside the file. */
#pragma once

#include "tools/recover/target.h"

sluice_status_t recover_staging_logs(recovery_state_t *state);
