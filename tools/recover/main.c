/* The command line of `sluice recover`. */
#include "tools/recover/recover.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>

static const char usage[] =
    "usage: sluice recover [--force] FILE\n\n"
    "Merges into FILE the writes that a killed job left in the logs of sharedfp individual,\n"
    "or in the staging directory of write-behind. For the latter, run it on each node of the job.\n"
    "It can be interrupted, and run again.\n\n"
    "  --force   merge even if locks cannot verify that the job has exited,\n"
    "            or if FILE is a copy of the one that the job wrote\n";

int main(int argc, char **argv)
{
    static const struct option options[] = {
        {"force", no_argument, nullptr, 'f'}, {"help", no_argument, nullptr, 'h'}, {}};
    recovery_t recovery = {};
    int option;
    while ((option = getopt_long(argc, argv, "h", options, nullptr)) == 'f')
        recovery.is_forced = true;
    if (option != -1 || optind != argc - 1) {
        fputs(usage, option == 'h' ? stdout : stderr);
        return option == 'h' ? 0 : 2;
    }
    recovery.path = argv[optind];
    sluice_status_t status = recover_file(&recovery);
    if (status) {
        sluice_log("%s: cannot recover: %s%s", recovery.path, sluice_error_pop_message(),
                   status == SLUICE_ERR_UNSUPPORTED_OPERATION ? " (use --force)" : "");
        return 1;
    }
    if (recovery.log_count == 0 && recovery.remote_log_count == 0)
        printf("%s: nothing to recover\n", recovery.path);
    if (recovery.log_count > 0)
        printf("%s: merged %" PRId64 " bytes from %" PRId64 " logs\n", recovery.path, recovery.merged_bytes,
               recovery.log_count);
    if (recovery.remote_log_count > 0)
        sluice_log("%s: %" PRId64 " staging logs remain on other nodes, such as %s: run sluice recover there",
                   recovery.path, recovery.remote_log_count, recovery.remote_node);
    if (recovery.dropped_bytes > 0)
        printf("%s: dropped %" PRId64 " bytes after the last complete records\n", recovery.path,
               recovery.dropped_bytes);
    return 0;
}
