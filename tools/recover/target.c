#include "tools/recover/target.h"

#include <unistd.h>

/* In a shared directory, another user could otherwise write this file by creating a log. */
sluice_status_t check_log_owner(const recovery_state_t *state, const struct stat *info, const char *path)
{
    if (info->st_uid == geteuid() || info->st_uid == state->info.st_uid)
        return SLUICE_OK;
    return sluice_fail(SLUICE_ERR_ACCESS, "a log in %s* is owned by uid %u; expected %u or the file's owner",
                       path, info->st_uid, geteuid());
}

sluice_status_t check_writers_exited(const recovery_state_t *state, const log_set_t *set)
{
    sluice_status_t status = log_set_check_abandoned(set);
    return state->recovery->is_forced ? sluice_ignore_error(status, SLUICE_ERR_UNSUPPORTED_OPERATION)
                                      : status;
}

sluice_status_t check_log_header(const recovery_state_t *state, const log_header_t *header)
{
    if (state->recovery->is_forced)
        return SLUICE_OK;
    if (!header->is_locked)
        return sluice_fail(SLUICE_ERR_UNSUPPORTED_OPERATION,
                           "the writing job held no lock on its logs; cannot verify that it has exited");
    if (header->inode != (int64_t)state->info.st_ino)
        return sluice_fail(SLUICE_ERR_UNSUPPORTED_OPERATION,
                           "the logs belong to another file: inode %" PRId64 "; expected %" PRId64,
                           header->inode, (int64_t)state->info.st_ino);
    return SLUICE_OK;
}
