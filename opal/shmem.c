#include "opal/shmem.h"

#include "opal/clock.h"
#include "opal/tuning.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/random.h>
#include <sys/shm.h>
#include <unistd.h>

typedef struct {
    alignas(SLUICE_CACHE_LINE) int64_t cookie;
    int64_t size;
} header_t;

/* A segment that this process has attached. */
typedef struct attachment {
    LIST_ENTRY(attachment) link;
    int64_t id;
    header_t *header;
    int reference_count;
    int64_t used_bytes; /* known only to the process that created it */
} attachment_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, attachment) attachments;
/* Its memory is never reused: other processes may still read an allocation that this one has detached. */
static attachment_t *arena;

int64_t sluice_generate_unique_id()
{
    static _Atomic int64_t call_count;
    int64_t seed[4] = {0, sluice_clock_read(CLOCK_REALTIME), getpid(), call_count++};
    /* Where getrandom fails, as under some seccomp filters, the other fields still differ between jobs. */
    if (getrandom(seed, sizeof *seed, GRND_NONBLOCK) < 0)
        seed[0] = sluice_to_address(seed);
    return sluice_hash_bytes(seed, sizeof seed);
}

static attachment_t *attach_segment(int64_t id)
{
    attachment_t *attachment = malloc(sizeof *attachment);
    header_t *header = attachment ? shmat((int)id, nullptr, 0) : nullptr;
    if (!header || sluice_to_address(header) == -1) {
        free(attachment);
        return nullptr;
    }
    *attachment = (attachment_t){.id = id, .header = header, .used_bytes = sizeof *header};
    LIST_INSERT_HEAD(&attachments, attachment, link);
    return attachment;
}

static void detach_if_unused(attachment_t *attachment)
{
    if (!attachment || attachment->reference_count > 0)
        return;
    if (attachment == arena)
        arena = nullptr;
    LIST_REMOVE(attachment, link);
    shmdt(attachment->header);
    free(attachment);
}

static attachment_t *create_segment(int64_t size)
{
    int id = shmget(IPC_PRIVATE, size, SHM_NORESERVE | 0600);
    if (id < 0)
        return nullptr;
    attachment_t *attachment = attach_segment(id);
    shmctl(id, IPC_RMID, nullptr);
    if (attachment)
        *attachment->header = (header_t){sluice_generate_unique_id(), size};
    return attachment;
}

static void *add_reference(attachment_t *attachment, int64_t offset)
{
    if (!attachment)
        return nullptr;
    attachment->reference_count++;
    return (char *)attachment->header + offset;
}

void *sluice_shmem_create(int64_t bytes, sluice_shmem_key_t *key)
{
    bytes = sluice_round_up(bytes, SLUICE_CACHE_LINE);
    pthread_mutex_lock(&lock);
    bool is_small = bytes <= SLUICE_ARENA_BYTES / 2;
    if (is_small && (!arena || arena->used_bytes + bytes > SLUICE_ARENA_BYTES))
        arena = create_segment(SLUICE_ARENA_BYTES);
    attachment_t *attachment = is_small ? arena : create_segment((int64_t)sizeof(header_t) + bytes);
    *key = (sluice_shmem_key_t){.id = -1};
    if (attachment) {
        *key = (sluice_shmem_key_t){attachment->id, attachment->header->cookie, attachment->used_bytes};
        attachment->used_bytes += bytes;
    }
    void *memory = add_reference(attachment, key->offset);
    pthread_mutex_unlock(&lock);
    return memory;
}

void *sluice_shmem_attach(const sluice_shmem_key_t *key)
{
    if (key->id < 0)
        return nullptr;
    pthread_mutex_lock(&lock);
    attachment_t *attachment = LIST_FIRST(&attachments);
    while (attachment && attachment->id != key->id)
        attachment = LIST_NEXT(attachment, link);
    if (!attachment)
        attachment = attach_segment(key->id);
    bool is_expected = attachment && attachment->header->cookie == key->cookie;
    void *memory = is_expected ? add_reference(attachment, key->offset) : nullptr;
    detach_if_unused(attachment);
    pthread_mutex_unlock(&lock);
    return memory;
}

void sluice_shmem_detach(void *memory)
{
    pthread_mutex_lock(&lock);
    attachment_t *attachment = LIST_FIRST(&attachments);
    while (attachment && (uint64_t)(sluice_to_address(memory) - sluice_to_address(attachment->header)) >=
                             (uint64_t)attachment->header->size)
        attachment = LIST_NEXT(attachment, link);
    if (attachment)
        attachment->reference_count--;
    detach_if_unused(attachment);
    pthread_mutex_unlock(&lock);
}
