/* The symbols that libsluice-write-behind exports: each communication call and its PMPI_ form, which the
 * Fortran bindings use. Like libsluice-preload, it depends on libc alone, and passes its arguments on
 * unchanged. It has no effect until the engine sets its callbacks. */
#include "mca/io/intercept/communication_table.h"
#include "mca/io/preload/next_definition.h"
#include "ompi/host/intercept.h"
#include "opal/common.h"

#include <dlfcn.h>

static thread_local int close_result;

static void set_close_result(int error_class)
{
    close_result = error_class;
}

SLUICE_API sluice_intercept_t sluice_intercept_state = {SLUICE_INTERCEPT_BUILD,
                                                        .set_close_result = set_close_result};
[[gnu::alias("sluice_intercept_state")]] static sluice_intercept_t state;

typedef struct {
    const char *symbol;
    MPI_Comm comm;
} collective_call_t;

/* The innermost collective call of this thread. */
static thread_local collective_call_t current_call;

static MPI_Comm get_world()
{
#if defined(OPEN_MPI) && MPI_ABI_VERSION < 1 /* Open MPI 6 defines it as -1 for its own ABI */
    /* The program has its own copy of the object if it names it, and a module loads libmpi locally. */
    static void *_Atomic world;
    static atomic_bool has_searched; /* another MPI library has no such object */
    if (!has_searched) {
        void *copy = dlsym(RTLD_DEFAULT, "ompi_mpi_comm_world");
        world = copy ? copy : sluice_find_next_definition("ompi_mpi_comm_world");
        has_searched = true;
    }
    return world;
#else
    return MPI_COMM_WORLD;
#endif
}

SLUICE_INLINE bool is_engine(const void *caller)
{
    return (uintptr_t)caller - state.engine_start < state.engine_size;
}

SLUICE_INLINE void flush_if_pending(const void *caller)
{
    if (state.pending && !is_engine(caller))
        state.flush();
}

SLUICE_INLINE int record_receive(const void *caller, int result)
{
    if (!(state.receive_epoch & 1) && !is_engine(caller))
        sluice_intercept_record_receive(&state);
    return result;
}

/* Only the outermost call counts a window: a PMPI tool may pass on its creation and not its release. */
static thread_local int window_call_depth;

/* The flush also waits for a thread that is adding to the buffer. */
static void enter_window_call(call_kind_t kind, const void *caller)
{
    if (window_call_depth++ > 0 || is_engine(caller) || kind != WINDOW_CREATE)
        return;
    state.window_count++;
    if (state.flush)
        state.flush();
}

static int leave_window_call(call_kind_t kind, const void *caller, int result)
{
    record_receive(caller, result);
    if (--window_call_depth == 0 && !is_engine(caller) && (result == MPI_SUCCESS) == (kind == WINDOW_FREE))
        state.window_count--;
    return result;
}

/* A PMPI tool that was loaded after this library passes a call on to its PMPI_ form here. All ranks must make
 * one collective flush for the two, whether or not they have the tool. */
static bool is_repeated(collective_call_t call)
{
    return current_call.symbol && current_call.comm == call.comm &&
           strcmp(current_call.symbol, call.symbol + 1) == 0;
}

/* Returns whether it has counted the call in `world_call_counter`. */
static bool enter_collective(call_kind_t kind, collective_call_t call, const void *caller)
{
    bool is_new = !is_engine(caller) && !is_repeated(call), is_counted = is_new && call.comm == get_world();
    current_call = call;
    if (kind == FILE_OPEN)
        state.seen_calls |= SLUICE_SEEN_OPEN;
    if (is_counted)
        state.world_call_counter += SLUICE_WORLD_CALL + 1;
    if (is_new && state.flush_collectively)
        state.flush_collectively(call.comm);
    else
        flush_if_pending(caller);
    return is_counted;
}

/* clang-format off */
#define LIST_0(X)
#define LIST_1(X) X(1)
#define LIST_2(X) LIST_1(X), X(2)
#define LIST_3(X) LIST_2(X), X(3)
#define LIST_4(X) LIST_3(X), X(4)
#define LIST_5(X) LIST_4(X), X(5)
#define LIST_6(X) LIST_5(X), X(6)
#define LIST_7(X) LIST_6(X), X(7)
#define LIST_8(X) LIST_7(X), X(8)
#define LIST_9(X) LIST_8(X), X(9)
#define LIST_10(X) LIST_9(X), X(10)
#define LIST_11(X) LIST_10(X), X(11)
#define LIST_12(X) LIST_11(X), X(12)
#define PARAMETER(index) intptr_t argument_##index
#define ARGUMENT(index) argument_##index
#define ZERO(index) 0

#define FORWARD_SIGNAL(symbol, kind, count, call) flush_if_pending(caller); return record_receive(caller, call);
#define FORWARD_COMPLETION(symbol, kind, count, call) return record_receive(caller, call);
#define FORWARD_INIT(symbol, kind, count, call) \
    state.seen_calls |= SLUICE_SEEN_INIT; \
    return record_receive(caller, call);
#define FORWARD_FILE_CLOSE(symbol, kind, count, call) \
    close_result = MPI_SUCCESS; \
    int result = call; \
    return record_receive(caller, result ? result : close_result);
#define FORWARD_WINDOW_CREATE(symbol, kind, count, call) \
    enter_window_call(kind, caller); \
    return leave_window_call(kind, caller, call);
#define FORWARD_WINDOW_FREE FORWARD_WINDOW_CREATE

#define FORWARD_COLLECTIVE(symbol, kind, index, call) \
    collective_call_t outer_call = current_call; \
    bool is_counted = enter_collective(kind, (collective_call_t){symbol, (MPI_Comm)ARGUMENT(index)}, caller); \
    int result = call; \
    current_call = outer_call; \
    if (is_counted) \
        state.world_call_counter--; \
    return record_receive(caller, result);
#define FORWARD_CONSTRUCTOR(symbol, kind, count, call) FORWARD_COLLECTIVE(symbol, kind, 1, call)
#define FORWARD_FILE_OPEN FORWARD_CONSTRUCTOR

/* The assertion compares the number of parameters with the library's declaration. */
#define DEFINE_WRAPPER(symbol, kind, count) \
    static_assert(sizeof symbol(LIST_##count(ZERO)) == sizeof(int)); \
    SLUICE_API int wrap_##symbol(LIST_##count(PARAMETER)) __asm__(#symbol); \
    int wrap_##symbol(LIST_##count(PARAMETER)) \
    { \
        static typeof(wrap_##symbol) *_Atomic target; \
        if (!target) \
            target = sluice_find_next_function(#symbol); \
        const void *caller = __builtin_return_address(0); \
        FORWARD_##kind(#symbol, kind, count, target(LIST_##count(ARGUMENT))) \
    }
#define DEFINE_WRAPPERS(name, kind, count) \
    DEFINE_WRAPPER(MPI_##name, kind, count) DEFINE_WRAPPER(PMPI_##name, kind, count)
#define DEFINE_LARGE_COUNT_WRAPPERS(name, kind, count) DEFINE_WRAPPERS(name##_c, kind, count)
/* clang-format on */

COMMUNICATION_CALLS(DEFINE_WRAPPERS, DEFINE_LARGE_COUNT_WRAPPERS) // NOLINT(performance-no-int-to-ptr)
