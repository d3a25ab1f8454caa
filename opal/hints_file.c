/* Reads a hints file, such as /etc/romio-hints: a key and a value on each line, and # before comments. */
#include "opal/hints.h"

#include "opal/edit_distance.h"
#include "opal/log.h"

#include <ctype.h>
#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

typedef struct {
    sluice_hints_t *hints;
    const char *path;
    sluice_hints_log_level_t log_level;
    void *seen_keys; /* a tsearch tree of pointers into the file's text */
} parser_t;

/* Other unknown keys are not reported: the file may serve another MPI library too. */
static void warn_if_mistyped(const char *key)
{
    sluice_suggestion_t suggestion = {.input = key};
    for (const sluice_hint_t *hint = sluice_hint_table; hint->key; hint++)
        sluice_suggestion_update(&suggestion, hint->key);
    if (suggestion.best_name)
        sluice_log_once("the hints file has the unknown key %s; did you mean %s?", key, suggestion.best_name);
}

static int compare_keys(const void *first, const void *second)
{
    return strcasecmp(first, second);
}

static void skip_free(void *)
{
}

static void apply_hint(parser_t *parser, const char *key, const char *value)
{
    bool warn = parser->log_level >= SLUICE_LOG_WARNINGS;
    const char *const *first_key = tsearch(key, &parser->seen_keys, compare_keys);
    if (warn && first_key && *first_key != key)
        sluice_log_once("duplicate key %.200s in the hints file %s: "
                        "Sluice uses the last line, ROMIO the first",
                        key, parser->path);

    const sluice_hint_t *hint = sluice_hint_find(key);
    const char *standard_key = sluice_hint_get_standard_key(key);
    sluice_hint_result_t result = SLUICE_HINT_REJECTED;
    if (standard_key != key && tfind(standard_key, &parser->seen_keys, compare_keys))
        result = SLUICE_HINT_OVERRIDDEN;
    else if (hint && sluice_hint_set(parser->hints, hint, value, warn))
        result = SLUICE_HINT_APPLIED;
    else if (!hint && warn && !sluice_hint_is_unused(key))
        warn_if_mistyped(key);
    if (parser->log_level == SLUICE_LOG_EACH_HINT)
        sluice_hint_log_result(parser->path, key, value, result);
}

static void apply_line(parser_t *parser, char *line)
{
    static const char separators[] = " \t\v\f=";
    line[strcspn(line, "#")] = '\0';
    for (size_t length = strlen(line); length > 0 && isspace((unsigned char)line[length - 1]);)
        line[--length] = '\0';
    char *key = line + strspn(line, separators), *key_end = key + strcspn(key, separators);
    char *value = key_end + strspn(key_end, separators);
    *key_end = '\0';
    if (*key)
        apply_hint(parser, key, value);
}

static void apply_text(parser_t *parser, char *text)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf", no_break_space[] = "\xc2\xa0";
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    for (char *space = text; (space = strstr(space, no_break_space));)
        space[0] = space[1] = ' ';
    for (char *line; (line = strsep(&text, "\r\n"));)
        apply_line(parser, line);
    tdestroy(parser->seen_keys, skip_free);
}

/* Returns an error message, or nullptr. */
static const char *read_text(const char *path, char *text)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return strerror(errno);
    size_t length = fread(text, 1, SLUICE_HINTS_FILE_MAX + 1, file);
    int error = ferror(file) ? errno : 0;
    fclose(file);
    if (error)
        return strerror(error);
    if (length > SLUICE_HINTS_FILE_MAX)
        return "it is larger than the limit of 1 MiB";
    text[length] = '\0';
    return strlen(text) < length ? "it contains NUL bytes, as UTF-16 does; save it as UTF-8" : nullptr;
}

void sluice_hints_read_file(sluice_hints_t *hints, const char *path, sluice_hints_log_level_t log_level)
{
    char *text = malloc(SLUICE_HINTS_FILE_MAX + 1);
    const char *error_message = text ? read_text(path, text) : "out of memory";
    if (!error_message)
        apply_text(&(parser_t){.hints = hints, .path = path, .log_level = log_level}, text);
    else if (log_level >= SLUICE_LOG_WARNINGS)
        sluice_log_once("ignoring the hints file %s: %s", path, error_message);
    free(text);
}

void sluice_hints_read_user_file(sluice_hints_t *hints, sluice_hints_log_level_t log_level)
{
    const char *path = getenv("ROMIO_HINTS");
    if (path && *path)
        sluice_hints_read_file(hints, path, log_level);
}

void sluice_hints_read_system_file(sluice_hints_t *hints, sluice_hints_log_level_t log_level)
{
    static const char system_path[] = "/etc/romio-hints";
    const char *user_path = getenv("ROMIO_HINTS");
    if (access(system_path, F_OK) == 0 && (!user_path || access(user_path, R_OK) != 0))
        sluice_hints_read_file(hints, system_path, log_level);
}
