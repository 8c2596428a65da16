/* Catalogue answers by URL, each valid for one state of the catalogues. */
#include <pthread.h>
#include <string.h>

#include "service/api/internal.h"

enum {
    SLOTS = 509
};

struct cache_entry {
    char *url;
    struct cache_stamp stamp;
    struct body *body;
};

/* One entry to a slot, which bounds it as a map would not. A collision only costs an answer built
 * again. */
struct cache {
    pthread_mutex_t mutex;
    struct cache_entry slots[SLOTS];
    size_t bytes;
    size_t next_victim;
    struct commit_mark mark;
    struct cache_stamp stamp_at_mark;
};

struct cache *cache_new(void)
{
    struct cache *cache = xcalloc(1, sizeof *cache);

    pthread_mutex_init(&cache->mutex, NULL);
    cache->stamp_at_mark.generation = -1;
    return cache;
}

static size_t cost(const char *url, const struct body *body)
{
    return strlen(url) + body->content.capacity;
}

static void evict(struct cache *cache, struct cache_entry *entry)
{
    if (!entry->url)
        return;
    cache->bytes -= cost(entry->url, entry->body);
    free(entry->url);
    body_release(entry->body);
    *entry = (struct cache_entry){0};
}

void cache_free(struct cache *cache)
{
    for (size_t i = 0; cache && i < SLOTS; i++)
        evict(cache, &cache->slots[i]);
    free(cache);
}

void cache_note_generation(struct cache *cache, const struct commit_mark *mark,
                           struct cache_stamp stamp)
{
    pthread_mutex_lock(&cache->mutex);
    cache->mark = *mark;
    cache->stamp_at_mark = stamp;
    pthread_mutex_unlock(&cache->mutex);
}

int64_t cache_known_generation(struct cache *cache, const struct commit_mark *mark, uint64_t epoch)
{
    int64_t generation = -1;

    pthread_mutex_lock(&cache->mutex);
    if (cache->stamp_at_mark.epoch == epoch && memcmp(&cache->mark, mark, sizeof *mark) == 0)
        generation = cache->stamp_at_mark.generation;
    pthread_mutex_unlock(&cache->mutex);
    return generation;
}

static struct cache_entry *slot_of(struct cache *cache, const char *url)
{
    return &cache->slots[hash_bytes(0, url, strlen(url)) % SLOTS];
}

struct body *cache_find(struct cache *cache, const char *url, struct cache_stamp stamp)
{
    struct cache_entry *entry = slot_of(cache, url);
    struct body *body = NULL;

    pthread_mutex_lock(&cache->mutex);
    if (entry->url && entry->stamp.epoch == stamp.epoch &&
        entry->stamp.generation == stamp.generation && strcmp(entry->url, url) == 0)
        body = body_share(entry->body);
    pthread_mutex_unlock(&cache->mutex);
    return body;
}

void cache_put(struct cache *cache, const char *url, struct cache_stamp stamp, struct body *body)
{
    struct cache_entry *entry = slot_of(cache, url);
    size_t bytes = cost(url, body);

    if (bytes > LIMIT_CACHE_BYTES / 4)
        return;
    pthread_mutex_lock(&cache->mutex);
    evict(cache, entry);
    while (cache->bytes + bytes > LIMIT_CACHE_BYTES)
        evict(cache, &cache->slots[cache->next_victim++ % SLOTS]);
    *entry = (struct cache_entry){xstrdup(url), stamp, body_share(body)};
    cache->bytes += bytes;
    pthread_mutex_unlock(&cache->mutex);
}
