/* The list of what a capture holds. */
#include "capture/storage/internal.h"
#include "common/base/base.h"

/* A part may refer to those before it, so they are removed last to first. */
static const struct capture_part *const parts[] = {&series_part, &anchors_part, &marks_part,
                                                   &labels_part, &tasks_part,   &hits_part};

int parts_write(const struct destination *to, const struct intake_batch *batch, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i]->write(to, batch, err) < 0)
            return -1;
    return 0;
}

int parts_prune(struct store *store, int64_t capture, int64_t until_ns, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i]->prune && parts[i]->prune(store, capture, until_ns, err) < 0)
            return -1;
    return 0;
}

int parts_copy(const struct splice *from, struct intake *into, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i]->copy(from, into, err) < 0)
            return -1;
    return 0;
}

int parts_merge(const struct copy_source *own, const struct copy_source *other, struct intake *into,
                struct error *err)
{
    bool any = false;

    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        int found = parts[i]->merge ? parts[i]->merge(own, other, into, err) : 0;

        if (found < 0)
            return -1;
        any = any || found;
    }
    return any;
}

int parts_remove(struct store *store, int64_t capture, struct error *err)
{
    int more = 0;

    for (size_t i = COUNT_OF(parts); more == 0 && i > 0; i--)
        more = parts[i - 1]->remove(store, capture, err);
    return more;
}
