#include "opal/setting.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>

typedef struct {
    int64_t value;
    const char *names[6]; /* ends with nullptr */
} keyword_t;

static const keyword_t tristates[] = {{SLUICE_AUTOMATIC, {"automatic", "auto"}},
                                      {SLUICE_ENABLE, {"enable", "true", "yes", "on", "1"}},
                                      {SLUICE_DISABLE, {"disable", "false", "no", "off", "0"}},
                                      {}};
static const keyword_t automatic_sizes[] = {{0, {"automatic", "auto", "-1"}}, {}};
static const keyword_t no_unit[] = {{1, {""}}, {}};
static const keyword_t size_units[] = {{1, {""}},
                                       {SLUICE_KIB, {"k", "kb", "kib"}},
                                       {SLUICE_MIB, {"m", "mb", "mib"}},
                                       {SLUICE_GIB, {"g", "gb", "gib"}},
                                       {}};

static bool parse_keyword(const keyword_t *keywords, const char *text, int64_t *value)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    for (; keywords->names[0]; keywords++)
        for (const char *const *name = keywords->names; *name; name++)
            if (strlen(*name) == length && strncasecmp(*name, text, length) == 0) {
                *value = keywords->value;
                return true;
            }
    return false;
}

static bool parse_integer(const char *text, int base, const keyword_t *units, int64_t min, int64_t max,
                          int64_t *value)
{
    char *rest;
    int64_t unit;
    errno = 0;
    int64_t number = strtoll(text, &rest, base);
    if (errno || rest == text || !parse_keyword(units, rest, &unit) || number < min || number > max / unit)
        return false;
    *value = number * unit;
    return true;
}

bool sluice_setting_parse(sluice_value_type_t type, const char *text, int64_t *value)
{
    switch (type) {
    case SLUICE_INTEGER:
        return parse_integer(text, 10, no_unit, INT32_MIN, INT32_MAX, value);
    case SLUICE_SIZE:
        return parse_keyword(automatic_sizes, text, value) ||
               parse_integer(text, 10, size_units, 1, 1024 * SLUICE_GIB, value);
    case SLUICE_TRISTATE:
        return parse_keyword(tristates, text, value);
    case SLUICE_OCTAL:
        return parse_integer(text, 8, no_unit, 0, 07777, value);
    case SLUICE_CHOICE:
        return parse_integer(text, 10, no_unit, 0, 3, value);
    default:
        return false;
    }
}

const char *sluice_setting_describe_syntax(sluice_value_type_t type)
{
    static const char *const descriptions[] = {
        [SLUICE_INTEGER] = "an integer",
        [SLUICE_SIZE] = "a positive integer, optionally with k, m or g",
        [SLUICE_TRISTATE] = "enable, disable or automatic",
        [SLUICE_OCTAL] = "octal permission bits, such as 0644",
        [SLUICE_TEXT] = "a list such as *:1 or node1:2,node2:2",
        [SLUICE_CHOICE] = "0, 1, 2 or 3",
    };
    return descriptions[type];
}
