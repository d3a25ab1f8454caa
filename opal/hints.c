#include "opal/hints.h"

#include "opal/log.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#define FIELD(name) offsetof(sluice_hints_t, name)
#define QUOTED(text) #text
#define TEXT_OF(macro) QUOTED(macro)

const sluice_hint_t sluice_hint_table[] = {
    {"cb_buffer_size", SLUICE_SIZE, TEXT_OF(SLUICE_DEFAULT_CB_SIZE), FIELD(cb_buffer_size), false,
     "bytes_per_agg", "Bytes of memory that an aggregator uses for collective buffering"},
    {"cb_nodes", SLUICE_SIZE, "-1", FIELD(cb_nodes), false, "num_aggregators",
     "Number of aggregators; -1 chooses it from the access and the file system"},
    {"cb_config_list", SLUICE_TEXT, "*:*", FIELD(cb_config_list), true, nullptr,
     "Nodes that have aggregators, and the maximum for each, as in *:1 or node1:2,node2:2"},
    {"collective_buffering", SLUICE_TRISTATE, "automatic", FIELD(collective_buffering), false, nullptr,
     "false disables two-phase I/O; true uses it where it is faster"},
    {"romio_cb_read", SLUICE_TRISTATE, "automatic", FIELD(cb_read), false, nullptr,
     "Whether collective reads use two-phase I/O"},
    {"romio_cb_write", SLUICE_TRISTATE, "automatic", FIELD(cb_write), false, nullptr,
     "Whether collective writes use two-phase I/O"},
    {"romio_ds_read", SLUICE_TRISTATE, "automatic", FIELD(ds_read), false, nullptr,
     "Whether reads use data sieving, which also reads the holes to make fewer system calls"},
    {"romio_ds_write", SLUICE_TRISTATE, "automatic", FIELD(ds_write), false, nullptr,
     "Whether writes use data sieving, which rewrites the holes under locks; automatic needs "
     "MPI_MODE_UNIQUE_OPEN. Enable it at open or with a view"},
    {"ind_rd_buffer_size", SLUICE_SIZE, "-1", FIELD(read_buffer_size), false, nullptr,
     "Bytes of the buffer for sieving and scattering reads; -1 chooses it from the file system"},
    {"ind_wr_buffer_size", SLUICE_SIZE, "-1", FIELD(write_buffer_size), false, "cycle_buffer_size",
     "Bytes of the buffer for gathering writes; -1 chooses it from the file system"},
    {"striping_unit", SLUICE_SIZE, "-1", FIELD(striping_unit), true, nullptr,
     "Stripe size of a new Lustre file; elsewhere, the alignment of the file domains"},
    {"striping_factor", SLUICE_SIZE, "-1", FIELD(striping_factor), true, nullptr,
     "Stripe count of a new Lustre file; -1 takes the directory's, or else one for each node"},
    {"overstriping_ratio", SLUICE_SIZE, "-1", FIELD(overstriping_ratio), true, nullptr,
     "Stripes of a new Lustre file on each storage target"},
    {"romio_lustre_start_iodevice", SLUICE_INTEGER, "-1", FIELD(start_iodevice), true, nullptr,
     "Index of the first storage target of a new Lustre file; -1 leaves it to the directory or the server"},
    {"romio_lustre_co_ratio", SLUICE_SIZE, "-1", FIELD(co_ratio), true, nullptr,
     "Aggregators for each stripe of a Lustre file, unless cb_nodes is set; -1 means one"},
    {"file_perm", SLUICE_OCTAL, "0666", FIELD(file_perm), true, nullptr,
     "Permission bits of a new file, before the umask"},
    {"OMPIO_SHAREDFP_RELAXED_ORDERING", SLUICE_TRISTATE, "automatic", FIELD(relaxed_ordering), true, nullptr,
     "true selects sharedfp individual for a file that is written"},
    {"sluice_write_behind", SLUICE_TRISTATE, "automatic", FIELD(write_behind), true, nullptr,
     "false exempts the file from sluice run --write-behind; true reports why the file does not get it"},
    {}};

const sluice_hint_t *sluice_hint_find(const char *key)
{
    key = sluice_hint_get_standard_key(key);
    for (const sluice_hint_t *hint = sluice_hint_table; hint->key; hint++)
        if (strcasecmp(hint->key, key) == 0)
            return hint;
    return nullptr;
}

void sluice_hint_log_result(const char *source, const char *key, const char *value,
                            sluice_hint_result_t result)
{
    static const char *const descriptions[] = {
        [SLUICE_HINT_APPLIED] = "in effect",
        [SLUICE_HINT_REJECTED] = "ignored",
        [SLUICE_HINT_OPEN_ONLY] = "ignored: it applies only at open",
        [SLUICE_HINT_OVERRIDDEN] = "ignored: its standard key is set too",
    };
    sluice_log("%s: hint %s = %s is %s", source, key, value,
               sluice_hint_is_unused(key) ? "ignored: this stock hint has no effect in Sluice"
                                          : descriptions[result]);
}

bool sluice_hint_set(sluice_hints_t *hints, const sluice_hint_t *hint, const char *value, bool warn)
{
    void *field = (char *)hints + hint->field;
    bool valid = hint->type == SLUICE_TEXT
                     ? strlen(value) < SLUICE_HINT_LENGTH && sluice_config_list_get_limit(value, "") >= 0
                     : sluice_setting_parse(hint->type, value, field);
    if (valid && hint->type == SLUICE_TEXT)
        strncpy(field, value, SLUICE_HINT_LENGTH - 1); /* with zeros after it: ranks compare hints as bytes */
    if (!valid && warn)
        sluice_log_once("ignoring \"%.200s\" for the hint %s: expected %s", value, hint->key,
                        sluice_setting_describe_syntax(hint->type));
    return valid;
}

const char *sluice_hint_format_value(const sluice_hints_t *hints, const sluice_hint_t *hint,
                                     char text[SLUICE_HINT_LENGTH])
{
    static const char *const romio_names[] = {"automatic", "enable", "disable"};
    static const char *const mpi_names[] = {nullptr, "true", "false"};
    const void *field = (const char *)hints + hint->field;
    if (hint->type == SLUICE_TEXT)
        return field;
    int64_t value = *(const int64_t *)field;
    if (hint->type == SLUICE_TRISTATE)
        return (strncmp(hint->key, "romio_", 6) == 0 ? romio_names : mpi_names)[value];
    if (value < 0 || (hint->type == SLUICE_SIZE && value == 0))
        return nullptr;
    snprintf(text, SLUICE_HINT_LENGTH, hint->type == SLUICE_OCTAL ? "%04" PRIo64 : "%" PRId64, value);
    return text;
}

void sluice_hints_init(sluice_hints_t *hints)
{
    *hints = (sluice_hints_t){};
    for (const sluice_hint_t *hint = sluice_hint_table; hint->key; hint++)
        sluice_hint_set(hints, hint, hint->default_value, true);
}

/* A name without a domain matches the node in any domain, and vice versa. */
static bool matches_node(const char *name, const char *node)
{
    size_t length = sluice_min((int64_t)strlen(name), (int64_t)strlen(node));
    return strncasecmp(name, node, length) == 0 && strchr(".", name[length]) && strchr(".", node[length]);
}

static bool is_wildcard(const char *text)
{
    text += strspn(text, " \t");
    return text[0] == '*' && text[1 + strspn(text + 1, " \t")] == '\0';
}

int64_t sluice_config_list_get_limit(const char *list, const char *node)
{
    char copy[SLUICE_HINT_LENGTH], *rest = copy;
    int64_t node_limit = -1, wildcard_limit = 0;
    snprintf(copy, sizeof copy, "%s", list);
    for (char *entry; (entry = strsep(&rest, ","));) {
        char *token_state, *name = strtok_r(strsep(&entry, ":"), " \t", &token_state);
        int64_t count = 1;
        if (entry && is_wildcard(entry))
            count = INT32_MAX;
        else if (entry && !sluice_setting_parse(SLUICE_INTEGER, entry, &count))
            return -1;
        if (!name || count < 0 || strtok_r(nullptr, " \t", &token_state))
            return -1;
        if (strcmp(name, "*") == 0)
            wildcard_limit = count;
        else if (matches_node(name, node))
            node_limit = count;
    }
    return node_limit >= 0 ? node_limit : wildcard_limit;
}
