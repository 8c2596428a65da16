/* Temporary files that have a name, and go even if a signal ends the process. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/io/io.h"

struct litter {
    struct litter *_Atomic next;
    char path[];
};

/* Newest first, so a folder goes after its files. A program with threads blocks the signals. */
static struct litter *_Atomic newest;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void discard(const char *path)
{
    if (unlink(path) < 0)
        rmdir(path);
}

static void discard_all(int signal_number)
{
    for (const struct litter *item = newest; item; item = item->next)
        discard(item->path);
    raise(signal_number);
}

static void catch_signals(void)
{
    static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    struct sigaction action = {.sa_handler = discard_all, .sa_flags = SA_RESETHAND}, old;

    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        if (sigaction(fatal[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(fatal[i], &action, NULL);
}

const char *litter_add(const char *path)
{
    size_t size = strlen(path) + 1;
    struct litter *item = xmalloc(sizeof *item + size);

    memcpy(item->path, path, size);
    pthread_mutex_lock(&mutex);
    catch_signals();
    item->next = newest;
    newest = item;
    pthread_mutex_unlock(&mutex);
    return item->path;
}

const char *litter_add_partial(const char *path)
{
    char suffix[32];

    snprintf(suffix, sizeof suffix, ".%ld.part", (long)getpid());
    return litter_add(file_name_with(path, suffix).text);
}

void litter_remove(const char *path)
{
    struct litter *_Atomic *link = &newest;

    discard(path);
    pthread_mutex_lock(&mutex);
    while ((*link)->path != path)
        link = &(*link)->next;
    struct litter *item = *link;
    *link = item->next;
    pthread_mutex_unlock(&mutex);
    free(item);
}
