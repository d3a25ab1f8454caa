/* Loading components, and ranking them. */
#include "opal/framework.h"
#include "test/unit/support/unit.h"

#include <limits.h>
#include <unistd.h>

static const char *decline_unless_requested(const struct sluice_query *, sluice_selection_t *selection)
{
    return selection->is_user_requested ? nullptr : "not requested";
}

static const sluice_component_t components[] = {
    {.name = "a", .priority = 2},
    {.name = "ab", .priority = 1},
    {.name = "c", .priority = 2},
    {.name = "optin", .priority = 3, .query = decline_unless_requested}};
enum { ENTRY_COUNT = SLUICE_COUNT_OF(components), MAX_PRIORITY = 5 };

/* Sets random priorities and a random component list, and computes which entries are then eligible. */
static void randomize_framework(sluice_framework_t *framework, bool *is_eligible)
{
    bool excluding = random_int(0, 1), listed[ENTRY_COUNT];
    char list[64], *end = stpcpy(list, excluding ? " ^nobody" : "nobody");
    for (int i = 0; i < ENTRY_COUNT; i++) {
        int64_t priority = random_int(-1, MAX_PRIORITY);
        framework->entries[i] = (sluice_component_entry_t){.component = &components[i], .priority = priority};
        listed[i] = random_int(0, 1);
        if (listed[i])
            end = stpcpy(stpcpy(end, random_int(0, 1) ? "," : " , "), components[i].name);
        bool accepts = !components[i].query || !excluding || priority > components[i].priority;
        is_eligible[i] = listed[i] != excluding && priority >= 0 && accepts;
    }
    sluice_framework_restrict(framework, list);
}

UNIT(ranking_follows_priorities_and_lists)
{
    for (int i = 0; i < 5000; i++) {
        sluice_framework_t framework = {.name = "test", .count = ENTRY_COUNT};
        sluice_ranking_t ranking = {};
        bool is_eligible[ENTRY_COUNT];
        randomize_framework(&framework, is_eligible);
        sluice_status_t status = sluice_framework_rank(&framework, nullptr, "file", false, &ranking);
        int count = 0;
        for (int priority = MAX_PRIORITY; priority >= 0; priority--)
            for (int entry = 0; entry < ENTRY_COUNT; entry++)
                if (is_eligible[entry] && framework.entries[entry].priority == priority)
                    assert_ptr_equal(ranking.entries[count++], &framework.entries[entry]);
        assert_int_equal(ranking.count, count);
        assert_int_equal(status, count ? SLUICE_OK : SLUICE_ERR_UNSUPPORTED_OPERATION);
        assert_int_equal(strstr(sluice_error_pop_message(), "optin: ") != nullptr, count == 0);
    }
}

static const char *decline_if_cannot_win(const struct sluice_query *, sluice_selection_t *selection)
{
    return selection->cannot_win ? "cannot win" : nullptr;
}

UNIT(only_a_higher_priority_sets_cannot_win)
{
    static const sluice_component_t first = {.name = "first", .query = decline_if_cannot_win};
    const struct {
        const sluice_component_t *other;
        int priority, expected_count;
    } rows[] = {{components, 3, 1}, {components, 2, 2}, {components, 1, 2}, {&components[3], 3, 1}};
    EACH (row, rows) {
        sluice_framework_t framework = {.name = "test", .count = 2};
        sluice_ranking_t ranking = {};
        framework.entries[0] = (sluice_component_entry_t){.component = &first, .priority = 2};
        framework.entries[1] = (sluice_component_entry_t){.component = row->other, .priority = row->priority};
        assert_int_equal(sluice_framework_rank(&framework, nullptr, "file", false, &ranking), SLUICE_OK);
        assert_int_equal(ranking.count, row->expected_count);
        ranking.needs_full_order = true;
        assert_int_equal(sluice_framework_rank(&framework, nullptr, "file", false, &ranking), SLUICE_OK);
        assert_int_equal(ranking.count, 1 + !row->other->query);
    }
}

static const char *lower_priority(const struct sluice_query *, sluice_selection_t *selection)
{
    selection->priority = 0;
    return nullptr;
}

UNIT(a_lowered_priority_ties_in_load_order)
{
    static const sluice_component_t lowered = {.name = "lowered", .query = lower_priority};
    for (int index = 0; index < 2; index++) {
        sluice_framework_t framework = {.name = "test", .count = 2};
        sluice_ranking_t ranking = {};
        framework.entries[index] = (sluice_component_entry_t){.component = &lowered, .priority = 10};
        framework.entries[!index] = (sluice_component_entry_t){.component = components};
        assert_int_equal(sluice_framework_rank(&framework, nullptr, "file", false, &ranking), SLUICE_OK);
        assert_ptr_equal(ranking.entries[0], framework.entries);
    }
}

UNIT(a_late_caret_does_not_select)
{
    sluice_framework_t framework = {.name = "test", .count = ENTRY_COUNT};
    for (int i = 0; i < ENTRY_COUNT; i++)
        framework.entries[i] = (sluice_component_entry_t){.component = &components[i]};
    sluice_framework_restrict(&framework, "ab,^c");
    for (int i = 0; i < ENTRY_COUNT; i++)
        assert_int_equal(framework.entries[i].is_excluded, i != 1);
}

/* Loads a directory that contains `target` as `file`, and returns the loader's output. */
static const char *load_as(sluice_framework_t *framework, const char *target, const char *file)
{
    char directory[] = P_tmpdir "/plugins.XXXXXX", path[PATH_MAX];
    assert_non_null(mkdtemp(directory));
    snprintf(path, sizeof path, "%s/%s", directory, file);
    assert_int_equal(symlink(target, path), 0);
    begin_stderr_capture();
    sluice_framework_load(framework, directory);
    unlink(path);
    rmdir(directory);
    return end_stderr_capture();
}

#define PLUGIN(name) BUILD_TREE "/test/unit/support/.libs/" name ".so"

UNIT(a_bad_plugin_is_skipped_with_one_line)
{
    static const struct {
        const char *target, *file, *message;
    } rows[] = {
        {BUILD_TREE "/Makefile", "mca_test_good.so", "not a shared object"},
        {PLUGIN("missing"), "mca_test_good.so", "not a shared object"},
        {PLUGIN("foreign"), "mca_test_good.so", "not a Sluice component"},
        {PLUGIN("outdated"), "mca_test_good.so", "another ABI"},
        {PLUGIN("good"), "mca_test_renamed.so", "name differs"},
    };
    sluice_framework_t framework = {.name = "test", .is_log_rank = true};
    EACH (row, rows) {
        const char *output = load_as(&framework, row->target, row->file);
        assert_true(strstr(output, row->file) && strstr(output, row->message));
        assert_string_equal(strchr(output, '\n'), "\n");
        assert_int_equal(framework.count, 0);
    }
}

UNIT(the_first_of_a_name_is_loaded)
{
    sluice_framework_t framework = {.name = "test", .is_log_rank = true};
    sluice_framework_load(&framework, BUILD_TREE "/no such directory");
    assert_string_equal(load_as(&framework, PLUGIN("good"), "mca_other_good.so"), "");
    assert_string_equal(load_as(&framework, PLUGIN("good"), "mca_test_good.la"), "");
    assert_int_equal(framework.count, 0);
    assert_string_equal(load_as(&framework, PLUGIN("good"), "mca_test_good.so"), "");
    assert_string_equal(load_as(&framework, PLUGIN("outdated"), "mca_test_good.so"), "");
    assert_int_equal(framework.count, 1);
    assert_int_equal(framework.entries->priority, 7);
    assert_ptr_equal(sluice_framework_find(&framework, "GOOD"), framework.entries);
    assert_ptr_equal(sluice_framework_find_id(&framework, sluice_component_get_id(framework.entries)),
                     framework.entries);
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranking_follows_priorities_and_lists),
        cmocka_unit_test(only_a_higher_priority_sets_cannot_win),
        cmocka_unit_test(a_lowered_priority_ties_in_load_order),
        cmocka_unit_test(a_late_caret_does_not_select),
        cmocka_unit_test(a_bad_plugin_is_skipped_with_one_line),
        cmocka_unit_test(the_first_of_a_name_is_loaded),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr) != 0;
}
