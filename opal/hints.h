/* The hints of one file, and the table that defines them. */
#pragma once

#include "opal/setting.h"

#define SLUICE_DEFAULT_CB_SIZE 33554432
enum { SLUICE_HINT_LENGTH = 256, SLUICE_HINTS_FILE_MAX = 1 << 20 };

/* A size of 0 means automatic. */
typedef struct {
    int64_t cb_buffer_size, cb_nodes;
    int64_t collective_buffering, cb_read, cb_write;
    int64_t ds_read, ds_write;
    int64_t read_buffer_size, write_buffer_size;
    int64_t striping_unit, striping_factor;
    int64_t overstriping_ratio, start_iodevice, co_ratio;
    int64_t file_perm;
    int64_t relaxed_ordering;
    char cb_config_list[SLUICE_HINT_LENGTH];
    int64_t write_behind;
} sluice_hints_t;

typedef struct {
    const char *key;
    sluice_value_type_t type;
    const char *default_value;
    size_t field;
    bool is_open_only;
    const char *parameter; /* the io_ompio_ parameter that sets the default, if any */
    const char *help;
} sluice_hint_t;

/* Ends with a row without a key. */
extern const sluice_hint_t sluice_hint_table[];

/* nullptr if Sluice does not know the key. An alias finds the row of its standard key. */
const sluice_hint_t *sluice_hint_find(const char *key);

/* Returns the key that the alias `key` stands for, and which outranks it; for any other, `key` itself. */
const char *sluice_hint_get_standard_key(const char *key);

/* The keys of stock hints that Sluice does not implement. Ends with nullptr. */
extern const char *const sluice_unused_hint_keys[];

bool sluice_hint_is_unused(const char *key);

typedef enum {
    SLUICE_HINT_APPLIED,
    SLUICE_HINT_REJECTED, /* an unknown key or an invalid value */
    SLUICE_HINT_OPEN_ONLY,
    SLUICE_HINT_OVERRIDDEN /* an alias beside its standard key */
} sluice_hint_result_t;

/* Prints the line of io_ompio_verbose_info_parsing. `source` is the path of the data file or hints file. */
void sluice_hint_log_result(const char *source, const char *key, const char *value,
                            sluice_hint_result_t result);

/* Returns false, and leaves `hints` unchanged, if `value` is invalid. With `warn`, that is logged. */
bool sluice_hint_set(sluice_hints_t *hints, const sluice_hint_t *hint, const char *value, bool warn);

/* Returns nullptr if the hint has no value to show. */
const char *sluice_hint_format_value(const sluice_hints_t *hints, const sluice_hint_t *hint,
                                     char text[SLUICE_HINT_LENGTH]);

void sluice_hints_init(sluice_hints_t *hints);

/* Returns the requested mode of two-phase I/O: SLUICE_ENABLE, SLUICE_DISABLE or SLUICE_AUTOMATIC. */
static inline int64_t sluice_hints_get_cb_mode(const sluice_hints_t *hints, bool is_write)
{
    int64_t mode = is_write ? hints->cb_write : hints->cb_read;
    bool is_disabled = hints->collective_buffering == SLUICE_DISABLE;
    return mode == SLUICE_AUTOMATIC && is_disabled ? SLUICE_DISABLE : mode;
}

/* Returns the bytes of memory that two-phase I/O may use. Packets have 32-bit sizes. */
static inline int64_t sluice_hints_get_cb_size(const sluice_hints_t *hints)
{
    return sluice_min(hints->cb_buffer_size ? hints->cb_buffer_size : SLUICE_DEFAULT_CB_SIZE, SLUICE_GIB);
}

typedef enum { SLUICE_LOG_NOTHING, SLUICE_LOG_WARNINGS, SLUICE_LOG_EACH_HINT } sluice_hints_log_level_t;

/* Applies a file of "key value" lines. */
void sluice_hints_read_file(sluice_hints_t *hints, const char *path, sluice_hints_log_level_t log_level);
/* Applies the file that ROMIO_HINTS names, if any. */
void sluice_hints_read_user_file(sluice_hints_t *hints, sluice_hints_log_level_t log_level);
/* Applies /etc/romio-hints if it exists, unless ROMIO_HINTS names a file that can be opened. */
void sluice_hints_read_system_file(sluice_hints_t *hints, sluice_hints_log_level_t log_level);

/* Returns the number of aggregators that a cb_config_list allows on `node`, or -1 if `list` is malformed. */
int64_t sluice_config_list_get_limit(const char *list, const char *node);
