/* The hints file. FUZZ_CASES in the environment makes the last test longer. */
#include "opal/hints.h"
#include "test/unit/support/unit.h"

#include <sys/mman.h>
#include <unistd.h>

static sluice_hints_t read_text(const char *text, size_t size, bool warn)
{
    char path[32];
    int fd = memfd_create("hints", 0);
    assert_int_equal(write(fd, text, size), size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    sluice_hints_t hints;
    sluice_hints_init(&hints);
    sluice_hints_read_file(&hints, path, warn ? SLUICE_LOG_WARNINGS : SLUICE_LOG_NOTHING);
    close(fd);
    return hints;
}

static const char *const keys[] = {"cb_nodes",       "CB_BUFFER_SIZE", "romio_cb_write",
                                   "cb_config_list", "file_perm",      "other"};
static const char *const values[] = {"4", "16 m", "enable", "a:1, *:2", "0600", "-1", "::"};
static const char *const spaces[] = {" ", "\t", " = ", "=", "\xc2\xa0"};
static const char *const ends[] = {"\n", "\r\n", "\r", " \t\n\n", " # cb_nodes 99\n", "\n#\n  "};

static size_t append_text(char *text, size_t size, const char *suffix)
{
    return stpcpy(text + size, suffix) - text;
}

/* Writes random lines, and applies each to `expected` directly. */
static size_t generate_file(char *text, sluice_hints_t *expected)
{
    size_t size = append_text(text, 0, random_int(0, 3) ? "" : "\xef\xbb\xbf");
    sluice_hints_init(expected);
    for (int64_t lines = random_int(0, 8); lines > 0; lines--) {
        const char *key = PICK(keys), *value = PICK(values);
        size = append_text(text, append_text(text, append_text(text, size, key), PICK(spaces)), value);
        if (lines > 1 || random_int(0, 1))
            size = append_text(text, size, PICK(ends));
        if (sluice_hint_find(key))
            sluice_hint_set(expected, sluice_hint_find(key), value, false);
    }
    return size;
}

UNIT(syntax_variants_are_equivalent)
{
    for (int i = 0; i < 2000; i++) {
        char text[1024];
        sluice_hints_t expected, actual = read_text(text, generate_file(text, &expected), false);
        assert_memory_equal(&actual, &expected, sizeof actual);
    }
}

UNIT(a_bad_file_is_ignored_with_a_warning)
{
    static char text[SLUICE_HINTS_FILE_MAX + 1];
    memset(text, '\n', sizeof text);
    text[append_text(text, 0, "cb_nodes 3")] = '\n';
    assert_int_equal(read_text(text, SLUICE_HINTS_FILE_MAX, true).cb_nodes, 3);

    begin_stderr_capture();
    sluice_hints_t large = read_text(text, sizeof text, true), binary = read_text("cb_nodes 3\n", 12, true);
    sluice_hints_read_file(&large, "/", SLUICE_LOG_WARNINGS);
    const char *output = end_stderr_capture();
    assert_int_equal(large.cb_nodes + binary.cb_nodes, 0);
    assert_true(strstr(output, "larger than") && strstr(output, "NUL") && strstr(output, "directory"));
}

static sluice_hints_t read_string(const char *text)
{
    return read_text(text, strlen(text), true);
}

UNIT(duplicate_key_gets_one_warning)
{
    begin_stderr_capture();
    sluice_hints_t hints =
        read_string("cb_nodes 1\n\n# cb_nodes 9\n\nfile_perm 0600\ncb_nodes 2\ncb_nodes 3\n");
    const char *output = end_stderr_capture();
    assert_int_equal(hints.cb_nodes, 3);
    assert_non_null(strstr(output, "duplicate key cb_nodes"));
    assert_ptr_equal(strchr(output, '\n'), strrchr(output, '\n'));
}

UNIT(standard_key_overrides_its_alias)
{
    sluice_hints_t hints = read_string("stripe_size 2m\nstripe_width 3\n");
    assert_int_equal(hints.striping_unit, 2 * SLUICE_MIB);
    assert_int_equal(hints.striping_factor, 3);
    hints = read_string("striping_unit 1m\nstripe_size 2m\nstripe_width 3\nstriping_factor 4\n");
    assert_int_equal(hints.striping_unit, SLUICE_MIB);
    assert_int_equal(hints.striping_factor, 4);
}

UNIT(unused_keys_are_not_implemented_keys)
{
    for (const char *const *key = sluice_unused_hint_keys; *key; key++)
        assert_null(sluice_hint_find(*key));
}

static size_t mutate_text(char *text, size_t size)
{
    static const char special_bytes[] = "#=:,*\n\r \t\xc2\xa0\xef-09";
    int64_t position = random_int(0, (int64_t)size), length = random_int(0, 7) ? 1 : random_int(1, 400);
    memmove(text + position + length, text + position, size - position);
    memset(text + position, random_int(0, 3) ? PICK(special_bytes) : (int)random_int(0, 255), length);
    return random_int(0, 7) ? size + length : (size_t)position;
}

UNIT(any_bytes_leave_valid_hints)
{
    const char *cases = getenv("FUZZ_CASES");
    for (long left = cases ? strtol(cases, nullptr, 10) : 2000; left > 0; left--) {
        char text[8192], formatted[SLUICE_HINT_LENGTH];
        sluice_hints_t hints, reparsed = {};
        size_t size = generate_file(text, &hints);
        for (int64_t mutation_count = random_int(1, 8); mutation_count > 0; mutation_count--)
            size = mutate_text(text, size);
        hints = read_text(text, size, false);
        for (const sluice_hint_t *hint = sluice_hint_table; hint->key; hint++) {
            const char *value = sluice_hint_format_value(&hints, hint, formatted);
            assert_true(!value || sluice_hint_set(&reparsed, hint, value, false));
        }
    }
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(syntax_variants_are_equivalent),
        cmocka_unit_test(a_bad_file_is_ignored_with_a_warning),
        cmocka_unit_test(duplicate_key_gets_one_warning),
        cmocka_unit_test(standard_key_overrides_its_alias),
        cmocka_unit_test(unused_keys_are_not_implemented_keys),
        cmocka_unit_test(any_bytes_leave_valid_hints),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr) != 0;
}
