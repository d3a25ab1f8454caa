/* The one status type, and error messages.
 *
 * The function that detects a failure sets its message with sluice_fail. The message is pending in the thread
 * until the MPI call reports it, once. Code that recovers from a failure must call sluice_error_clear. */
#pragma once

#include "opal/log.h"

/* Named after MPI's error classes. When ranks fail differently, the later one in this list wins. */
typedef enum [[nodiscard]] {
    SLUICE_OK,
    SLUICE_ERR_IO,
    SLUICE_ERR_OTHER,
    SLUICE_ERR_NO_MEM,
    SLUICE_ERR_NO_SPACE,
    SLUICE_ERR_QUOTA,
    SLUICE_ERR_CONVERSION,
    SLUICE_ERR_FILE_IN_USE,
    SLUICE_ERR_FILE_EXISTS,
    SLUICE_ERR_NO_SUCH_FILE,
    SLUICE_ERR_BAD_FILE,
    SLUICE_ERR_ACCESS,
    SLUICE_ERR_READ_ONLY,
    SLUICE_ERR_UNSUPPORTED_OPERATION,
    SLUICE_ERR_NOT_SAME,
    SLUICE_ERR_UNSUPPORTED_DATAREP,
    SLUICE_ERR_DUP_DATAREP,
    SLUICE_ERR_TYPE,
    SLUICE_ERR_ARG,
    SLUICE_ERR_AMODE,
    SLUICE_STATUS_COUNT
} sluice_status_t;

/* Sets the message, unless an earlier one is pending. */
void sluice_error_set_message(const char *format, ...) SLUICE_PRINTF(1, 2);

/* Sets the message, and evaluates to `status`. */
#define sluice_fail(status, ...) (sluice_error_set_message(__VA_ARGS__), (sluice_status_t)(status))

/* The same for a system call: the status and the end of the message come from errno. */
sluice_status_t sluice_fail_errno(const char *format, ...) SLUICE_PRINTF(1, 2);

static inline sluice_status_t sluice_fail_memory()
{
    return sluice_fail(SLUICE_ERR_NO_MEM, "out of memory");
}

/* Removes and returns the pending message, or "". It is valid until this thread's next failure. */
const char *sluice_error_pop_message();
void sluice_error_clear();

/* Logs and removes the pending message, if any, as "PATH: CALL: MESSAGE". `call_name` may be nullptr. */
void sluice_error_report(const char *path, const char *call_name);

static inline sluice_status_t sluice_keep_first_error(sluice_status_t first, sluice_status_t second)
{
    return first ? first : second;
}

/* Returns `status`; or SLUICE_OK, and clears the message, if that is `ignored_status`. */
static inline sluice_status_t sluice_ignore_error(sluice_status_t status, sluice_status_t ignored_status)
{
    if (status != ignored_status)
        return status;
    sluice_error_clear();
    return SLUICE_OK;
}

/* Returns from the calling function if `call` fails. */
#define SLUICE_TRY(call)                  \
    do {                                  \
        sluice_status_t status_ = (call); \
        if (status_)                      \
            return status_;               \
    } while (0)
