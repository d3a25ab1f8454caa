/* The interface between fs recorder and the program of hooks.sh: two environment variables. */
#pragma once

/* The component appends each call to this variable, followed by a semicolon. */
#define RECORDED_CALLS "RECORDER_CALLS"
/* A call whose record starts with this variable's value fails with SLUICE_ERR_QUOTA. */
#define FAILING_CALL "RECORDER_FAILING_CALL"
