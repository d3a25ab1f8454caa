#include "opal/edit_distance.h"
#include "opal/tuning.h"

#include <strings.h>

/* True if at most `edits` insertions, deletions, substitutions or transpositions turn `a` into `b`. */
static bool is_within(const char *a, const char *b, int edits)
{
    while (*a && strncasecmp(a, b, 1) == 0)
        a++, b++;
    if (!*a || !*b)
        return (int)(strlen(a) + strlen(b)) <= edits;
    if (edits-- == 0)
        return false;
    bool swapped = strncasecmp(a, b + 1, 1) == 0 && strncasecmp(a + 1, b, 1) == 0;
    return is_within(a + 1, b, edits) || is_within(a, b + 1, edits) || is_within(a + 1, b + 1, edits) ||
           (swapped && is_within(a + 2, b + 2, edits));
}

/* True if one name is a prefix of the other, with at least two thirds of its length. */
static bool is_abbreviation(const char *a, const char *b)
{
    int64_t shorter = sluice_min((int64_t)strlen(a), (int64_t)strlen(b));
    int64_t longer = sluice_max((int64_t)strlen(a), (int64_t)strlen(b));
    return 3 * shorter >= 2 * longer && strncasecmp(a, b, shorter) == 0;
}

void sluice_suggestion_update(sluice_suggestion_t *suggestion, const char *name)
{
    int distance = 0;
    while (distance <= SLUICE_SUGGESTION_MAX_DISTANCE && !is_within(suggestion->input, name, distance))
        distance++;
    bool is_close = distance <= SLUICE_SUGGESTION_MAX_DISTANCE || is_abbreviation(suggestion->input, name);
    if (is_close && (!suggestion->best_name || distance < suggestion->distance))
        *suggestion = (sluice_suggestion_t){suggestion->input, name, distance};
}
