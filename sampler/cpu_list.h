/* A set of CPU numbers, and the kernel's way of writing one: "0-3,8". */
#ifndef PMUDB_SAMPLER_CPU_LIST_H
#define PMUDB_SAMPLER_CPU_LIST_H

#include <stdbool.h>
#include <stdint.h>

/* CPU numbers run from 0 to one below this, the largest NR_CPUS that Linux offers. */
#define CPU_LIST_LIMIT 8192

/* A plain value: zero it for the empty set, and copy it by assignment. */
struct cpu_list {
    uint64_t words[CPU_LIST_LIMIT / 64];
};

/* Numbers outside the limit are never members. */
void cpu_list_add(struct cpu_list *list, int cpu);
bool cpu_list_has(const struct cpu_list *list, int cpu);
int cpu_list_count(const struct cpu_list *list);

/* The lowest member above cpu, or -1. Pass -1 for the first. */
int cpu_list_next(const struct cpu_list *list, int cpu);

/* Keeps only the members that are in other too. */
void cpu_list_intersect(struct cpu_list *list, const struct cpu_list *other);

/* Blank text is the empty set. Returns false, and leaves list empty, for any other non-list. */
bool cpu_list_parse(struct cpu_list *list, const char *text);

/* The caller frees the text. */
char *cpu_list_format(const struct cpu_list *list);

#endif
