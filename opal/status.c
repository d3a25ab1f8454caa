#include "opal/status.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

static thread_local char message[1024];
static thread_local bool is_message_pending;

static const struct {
    int error_number;
    sluice_status_t status;
} errno_statuses[] = {
    {ENOENT, SLUICE_ERR_NO_SUCH_FILE},   {EEXIST, SLUICE_ERR_FILE_EXISTS}, {EACCES, SLUICE_ERR_ACCESS},
    {EPERM, SLUICE_ERR_ACCESS},          {EROFS, SLUICE_ERR_READ_ONLY},    {ENOSPC, SLUICE_ERR_NO_SPACE},
    {EDQUOT, SLUICE_ERR_QUOTA},          {ENOMEM, SLUICE_ERR_NO_MEM},      {EISDIR, SLUICE_ERR_BAD_FILE},
    {ENAMETOOLONG, SLUICE_ERR_BAD_FILE}, {ENOTDIR, SLUICE_ERR_BAD_FILE},   {ELOOP, SLUICE_ERR_BAD_FILE},
    {ETXTBSY, SLUICE_ERR_FILE_IN_USE},   {EBUSY, SLUICE_ERR_FILE_IN_USE},
};

void sluice_error_set_message(const char *format, ...)
{
    if (is_message_pending)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    is_message_pending = true;
}

sluice_status_t sluice_fail_errno(const char *format, ...)
{
    int error_number = errno;
    char action[sizeof message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(action, sizeof action, format, arguments);
    va_end(arguments);

    sluice_status_t status = SLUICE_ERR_IO;
    for (int i = 0; i < SLUICE_COUNT_OF(errno_statuses); i++)
        if (errno_statuses[i].error_number == error_number)
            status = errno_statuses[i].status;
    return sluice_fail(status, "%s: %s", action, strerror(error_number));
}

const char *sluice_error_pop_message()
{
    bool was_pending = is_message_pending;
    is_message_pending = false;
    return was_pending ? message : "";
}

void sluice_error_clear()
{
    is_message_pending = false;
}

void sluice_error_report(const char *path, const char *call_name)
{
    if (is_message_pending)
        sluice_log("%s: %s%s%s", path, call_name ? call_name : "", call_name ? ": " : "",
                   sluice_error_pop_message());
}
