/* Values that users type: settings, hints and cb_config_list. */
#include "mca/fs/fs.h"
#include "opal/hints.h"
#include "test/unit/support/unit.h"

#include <inttypes.h>

enum { REJECTED = -777 };

static int64_t parse(sluice_value_type_t type, const char *text)
{
    int64_t value = REJECTED;
    bool is_valid = sluice_setting_parse(type, text, &value);
    assert_int_equal(is_valid, value != REJECTED);
    return value;
}

UNIT(each_type_has_its_syntax)
{
    static const struct {
        sluice_value_type_t type;
        const char *text;
        int64_t value;
    } rows[] = {
        {SLUICE_INTEGER, " -12\t", -12},
        {SLUICE_INTEGER, "010", 10},
        {SLUICE_INTEGER, "2147483648", REJECTED},
        {SLUICE_INTEGER, "1k", REJECTED},
        {SLUICE_INTEGER, "", REJECTED},
        {SLUICE_SIZE, "Auto", 0},
        {SLUICE_SIZE, "-1", 0},
        {SLUICE_SIZE, "0", REJECTED},
        {SLUICE_SIZE, "-2", REJECTED},
        {SLUICE_SIZE, "1.5m", REJECTED},
        {SLUICE_SIZE, "m", REJECTED},
        {SLUICE_SIZE, "99999999999999999999", REJECTED},
        {SLUICE_TRISTATE, " ENABLE ", SLUICE_ENABLE},
        {SLUICE_TRISTATE, "0", SLUICE_DISABLE},
        {SLUICE_TRISTATE, "enabled", REJECTED},
        {SLUICE_TRISTATE, "", REJECTED},
        {SLUICE_CHOICE, "3", 3},
        {SLUICE_CHOICE, "4", REJECTED},
        {SLUICE_OCTAL, "640", 0640},
        {SLUICE_OCTAL, "0648", REJECTED},
        {SLUICE_OCTAL, "10000", REJECTED},
    };
    EACH (row, rows)
        assert_int_equal(parse(row->type, row->text), row->value);
}

UNIT(sizes_scale_without_overflow)
{
    static const char *const units[][3] = {
        {"", " ", "\t"}, {"k", " KB", "KiB "}, {"M", "mb", " MiB"}, {"g", "GB", "gib"}};
    for (int i = 0; i < 20000; i++) {
        char text[64];
        int64_t power = random_int(0, 3), number = random_int(1, INT64_C(1) << random_int(0, 61));
        snprintf(text, sizeof text, "%" PRId64 "%s", number, PICK(units[power]));
        __int128 bytes = (__int128)number << 10 * power;
        assert_int_equal(parse(SLUICE_SIZE, text), bytes <= 1024 * SLUICE_GIB ? (int64_t)bytes : REJECTED);
    }
}

UNIT(formatted_hints_round_trip)
{
    static const char *const values[] = {"enable", "false", "4k",    "-1", "0640",
                                         "17",     "*:2",   "a:1,b", "::", ""};
    for (const sluice_hint_t *hint = sluice_hint_table; hint->key; hint++)
        EACH (value, values) {
            sluice_hints_t hints, reparsed;
            char text[SLUICE_HINT_LENGTH];
            sluice_hints_init(&hints);
            sluice_hints_init(&reparsed);
            assert_ptr_equal(sluice_hint_find(hint->key), hint);
            const char *formatted = sluice_hint_set(&hints, hint, *value, false)
                                        ? sluice_hint_format_value(&hints, hint, text)
                                        : nullptr;
            if (formatted)
                assert_true(sluice_hint_set(&reparsed, hint, formatted, false));
            /* A size without a formatted value is automatic, whatever its default. */
            if (formatted || strcmp(*value, "-1") != 0)
                assert_memory_equal(&hints, &reparsed, sizeof hints);
        }
}

/* Ranks compare their hints as bytes, and a file shows the list as text. */
UNIT(a_list_overwrites_the_previous_one)
{
    sluice_hints_t hints, defaults;
    const sluice_hint_t *list = sluice_hint_find("CB_CONFIG_LIST");
    char too_long[SLUICE_HINT_LENGTH + 1] = "";
    sluice_hints_init(&hints);
    sluice_hints_init(&defaults);
    assert_true(sluice_hint_set(&hints, list, "a-long-name:2", false));
    assert_true(sluice_hint_set(&hints, list, list->default_value, false));
    assert_false(sluice_hint_set(&hints, list, memset(too_long, 'a', SLUICE_HINT_LENGTH), false));
    assert_memory_equal(&hints, &defaults, sizeof hints);
}

UNIT(lists_limit_aggregators_by_node)
{
    static const struct {
        const char *list, *node;
        int64_t limit;
    } rows[] = {
        {"*:1", "a", 1},
        {"*:*", "a", INT32_MAX},
        {"a", "a", 1},
        {"a:2,b:3", "b", 3},
        {"a:2", "b", 0},
        {"a:0,*:4", "a", 0},
        {"*:4, a : 2", "a", 2},
        {"node1:2", "node10", 0},
        {"node10:2", "node1", 0},
        {"A:2", "a.site.org", 2},
        {"a.site.org:2", "a", 2},
        {"a.x:2", "a.y", 0},
        {"", "a", -1},
        {"a:", "a", -1},
        {":1", "a", -1},
        {"a:-1", "a", -1},
        {"a:1,,b", "a", -1},
        {"a b:1", "a", -1},
        {"a:1:2", "a", -1},
        {"a:*x", "a", -1},
        {"a:* b:1", "a", -1},
        {"a: * ", "a", INT32_MAX},
    };
    EACH (row, rows)
        if (sluice_config_list_get_limit(row->list, row->node) != row->limit)
            fail_msg("\"%s\" on %s", row->list, row->node);
}

UNIT(coherent_types_warn_about_each_bad_name)
{
    static const char *const bad_names[] = {"NFS",      "nfs4",  "0x65735546", "26985",
                                            "/scratch", "^ceph", "fuse.*"};
    EACH (name, bad_names) {
        char list[64];
        snprintf(list, sizeof list, " 9p ,,\tFUSE.ceph-fuse %s,", *name);
        begin_stderr_capture();
        sluice_fs_set_coherent_types(list, true);
        const char *output = end_stderr_capture();
        assert_non_null(strstr(output, *name));
        assert_ptr_equal(strchr(output, '\n'), strrchr(output, '\n'));
    }
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_type_has_its_syntax),
        cmocka_unit_test(sizes_scale_without_overflow),
        cmocka_unit_test(formatted_hints_round_trip),
        cmocka_unit_test(a_list_overwrites_the_previous_one),
        cmocka_unit_test(lists_limit_aggregators_by_node),
        cmocka_unit_test(coherent_types_warn_about_each_bad_name),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr) != 0;
}
