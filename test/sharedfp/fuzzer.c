/* fuzzer SEED COUNT: recovers COUNT sets of malformed logs in the working directory. Most records have valid
 * checksums, so that they reach the parser. Run it under a sanitizer for the best coverage. */
#include "mca/sharedfp/base/log/log.h"
#include "tools/recover/recover.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum { LOG_COUNT = 3, MAX_WORDS = 2048 };

static int64_t words[MAX_WORDS];
static int word_count;

static int64_t random_below(int64_t limit)
{
    return lrand48() % limit;
}

static int64_t mutate_value(int64_t valid_value)
{
    static const int64_t boundary_values[] = {0,
                                              1,
                                              -1,
                                              200,
                                              INT32_MAX,
                                              INT64_C(1) << 40,
                                              SLUICE_OFFSET_MAX / 2,
                                              SLUICE_OFFSET_MAX - 1,
                                              SLUICE_OFFSET_MAX,
                                              -SLUICE_OFFSET_MAX,
                                              INT64_MAX,
                                              INT64_MIN};
    return random_below(25) ? valid_value : boundary_values[random_below(SLUICE_COUNT_OF(boundary_values))];
}

static void add_word(int64_t valid_value)
{
    if (word_count < MAX_WORDS)
        words[word_count++] = mutate_value(valid_value);
}

static void add_layout(int depth)
{
    int64_t part_count = 1 + random_below(3), spacing = INT64_C(16) << 4 * depth;
    add_word(1 + random_below(3));
    add_word(4 * spacing);
    add_word(part_count);
    for (int64_t i = 0; i < part_count; i++) {
        bool is_nested = depth > 0 && random_below(2);
        add_word(i * spacing);
        add_word(is_nested ? 0 : 1 + random_below(16));
        if (is_nested)
            add_layout(depth - 1);
    }
}

static void generate_header()
{
    word_count = 0;
    for (int i = 0; i < 5; i++)
        add_word(random_below(5000));
    /* A chain of layouts that exceeds SLUICE_LAYOUT_DEPTH_MAX. */
    for (int i = 0, chain_length = random_below(50) ? 0 : 300; i < 5 * chain_length; i++)
        words[word_count++] = i % 5 < 3;
    if (random_below(8))
        add_layout((int)random_below(3));
}

static void write_record(log_writer_t *log, int64_t bytes)
{
    log_begin_record(log, random_below(4) ? bytes : mutate_value(bytes));
    log_append_data(log, sluice_stream_from_buffer(words), bytes);
    if (log_end_record(log))
        abort();
}

static void generate_log(const char *path)
{
    log_writer_t log = {};
    if (log_open_writer(&log, path, LOG_VERSION))
        abort();
    generate_header();
    write_record(&log, word_count * LOG_WORD_BYTES - (random_below(20) ? 0 : random_below(40)));
    for (int64_t i = random_below(6); i > 0; i--)
        write_record(&log, random_below(300));
    if (!random_below(8) && sluice_aux_file_write(log.fd, &(int64_t){mutate_value(random_below(256))},
                                                  1 + random_below(8), random_below(log.end_offset)))
        abort();
    if (!random_below(8) && ftruncate(log.fd, random_below(2 * log.end_offset)))
        abort();
    log_close_writer(&log);
}

static bool recover_random_set()
{
    char paths[LOG_COUNT][128];
    close(creat("data", 0600));
    for (int rank = 0; rank < LOG_COUNT; rank++) {
        snprintf(paths[rank], sizeof paths[rank], LOG_SET_FORMAT ".%d", log_hash_file_name("data"),
                 INT64_C(1), INT64_C(0), rank);
        generate_log(paths[rank]);
    }
    bool is_recovered = !recover_file(&(recovery_t){.path = "data", .is_forced = true});
    sluice_error_clear();
    /* Recovery removes either all logs or none. */
    for (int rank = 0; rank < LOG_COUNT; rank++)
        if ((unlink(paths[rank]) != 0) != is_recovered)
            abort();
    unlink("data");
    return is_recovered;
}

/* The files are temporary, and fsync would dominate the run time. */
__attribute__((visibility("default"))) int fsync(int)
{
    return 0;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){16 * SLUICE_MIB, 16 * SLUICE_MIB});
    srand48(strtol(argv[1], nullptr, 10));
    long count = strtol(argv[2], nullptr, 10), recovered_count = 0;
    for (long i = 0; i < count; i++)
        recovered_count += recover_random_set();
    printf("%ld of %ld sets were recovered, and the rest rejected\n", recovered_count, count);
    return recovered_count == 0 || recovered_count == count;
}
