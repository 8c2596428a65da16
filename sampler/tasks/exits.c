/* taskstats: the kernel's report on each thread that ends, when /proc no longer has it. */
#include <errno.h>
#include <linux/genetlink.h>
#include <linux/taskstats.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sampler/tasks/internal.h"

enum {
    QUEUE_BYTES = 16 << 20, /* some ten thousand reports */
    MESSAGE_WORDS = 1024,
    MISALIGNED_VERSION = 15, /* it put new fields among the old ones, and 16 took that back */
};

struct exit_report {
    pid_t tid;
    struct usage usage;
};

struct exits {
    int fd;
    struct exit_report *waiting;
    size_t waiting_count;
};

/* A run of netlink attributes. Of size 0, it is none. */
struct payload {
    const char *data;
    size_t size;
};

static struct payload find_attribute(struct payload in, int type)
{
    struct nlattr head;

    for (size_t at = 0; at + sizeof(head) <= in.size; at += NLA_ALIGN(head.nla_len)) {
        memcpy(&head, in.data + at, sizeof(head));
        if (head.nla_len < sizeof(head) || head.nla_len > in.size - at)
            break;
        if ((head.nla_type & NLA_TYPE_MASK) == type)
            return (struct payload){in.data + at + sizeof(head), head.nla_len - sizeof(head)};
    }
    return (struct payload){0};
}

/* Gives the attributes of the next message, or -1 with errno set, as also for a refusal. */
static int receive(int fd, uint32_t *words, struct payload *attributes)
{
    const struct nlmsghdr *head = (const void *)words;
    size_t start = NLMSG_HDRLEN + GENL_HDRLEN;
    ssize_t got = recv(fd, words, MESSAGE_WORDS * sizeof(*words), MSG_DONTWAIT);

    *attributes = (struct payload){0};
    if (got < (ssize_t)start)
        return -1;
    if (head->nlmsg_type == NLMSG_ERROR) {
        errno = -(int)words[NLMSG_HDRLEN / sizeof(*words)];
        return errno ? -1 : 0;
    }
    *attributes = (struct payload){(const char *)words + start, (size_t)got - start};
    return 0;
}

/* Sends a command with one attribute of text. The kernel has answered when this returns. */
static int request(int fd, int family, int command, int type, const char *text, int flags)
{
    struct {
        struct nlmsghdr message;
        struct genlmsghdr command;
        struct nlattr attribute;
    } head = {
        .message = {.nlmsg_type = (uint16_t)family, .nlmsg_flags = NLM_F_REQUEST | flags},
        .command = {.cmd = (uint8_t)command, .version = 1},
        .attribute = {.nla_len = (uint16_t)(NLA_HDRLEN + strlen(text) + 1), .nla_type = type},
    };
    struct iovec parts[] = {{&head, sizeof(head)}, {(char *)text, strlen(text) + 1}};

    head.message.nlmsg_len = (uint32_t)(parts[0].iov_len + parts[1].iov_len);
    return sendmsg(fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, 0) < 0 ? -1 : 0;
}

static int listen_to(int fd, const char *cpus)
{
    uint32_t words[MESSAGE_WORDS];
    struct payload reply;
    uint16_t family;

    if (setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &(int){QUEUE_BYTES}, sizeof(int)) < 0 ||
        request(fd, GENL_ID_CTRL, CTRL_CMD_GETFAMILY, CTRL_ATTR_FAMILY_NAME, TASKSTATS_GENL_NAME,
                0) < 0 ||
        receive(fd, words, &reply) < 0)
        return -1;
    reply = find_attribute(reply, CTRL_ATTR_FAMILY_ID);
    if (reply.size != sizeof(family))
        return -1;
    memcpy(&family, reply.data, sizeof(family));
    if (request(fd, family, TASKSTATS_CMD_GET, TASKSTATS_CMD_ATTR_REGISTER_CPUMASK, cpus,
                NLM_F_ACK) < 0)
        return -1;
    return receive(fd, words, &reply); /* its consent, or already a report */
}

struct exits *exits_open(const struct host *host)
{
    int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_GENERIC);
    char *cpus = cpu_list_format(&host->present);
    struct exits *exits = NULL;

    if (fd >= 0 && listen_to(fd, cpus) == 0) {
        exits = xcalloc(1, sizeof(*exits));
        exits->fd = fd;
    } else if (fd >= 0) {
        close(fd);
    }
    free(cpus);
    return exits;
}

void exits_close(struct exits *exits)
{
    if (!exits)
        return;
    close(exits->fd);
    free(exits->waiting);
    free(exits);
}

/* As /proc and `time` do, it shares the exact run time in the ratio of the timer's samples. */
static struct usage usage_of(const struct taskstats *stats)
{
    struct usage usage = usage_unknown();
    int64_t sampled_ns = (int64_t)(stats->ac_utime + stats->ac_stime) * NS_PER_US;
    int64_t cpu_ns = stats->cpu_count ? (int64_t)stats->cpu_run_virtual_total : sampled_ns;
    double system_share = sampled_ns ? (double)stats->ac_stime * NS_PER_US / (double)sampled_ns : 0;

    usage.of[FIGURE_CPU_TIME] = cpu_ns;
    usage.of[FIGURE_SYSTEM_TIME] = (int64_t)((double)cpu_ns * system_share);
    usage.of[FIGURE_USER_TIME] = cpu_ns - usage.of[FIGURE_SYSTEM_TIME];
    if (stats->cpu_count)
        usage.of[FIGURE_RUN_DELAY] = (int64_t)stats->cpu_delay_total;
    usage.of[FIGURE_RSS] = (int64_t)stats->hiwater_rss * 1024;
    usage.of[FIGURE_READ_BYTES] = (int64_t)stats->read_bytes;
    usage.of[FIGURE_WRITE_BYTES] = (int64_t)stats->write_bytes;
    usage.of[FIGURE_VOLUNTARY] = (int64_t)stats->nvcsw;
    usage.of[FIGURE_INVOLUNTARY] = (int64_t)stats->nivcsw;
    return usage;
}

void exits_drain(struct exits *exits, exit_fn *take, void *context)
{
    uint32_t words[MESSAGE_WORDS];
    struct payload message;

    for (size_t i = 0; i < exits->waiting_count; i++)
        take(context, exits->waiting[i].tid, &exits->waiting[i].usage);
    exits->waiting_count = 0;
    while (receive(exits->fd, words, &message) == 0 || errno == ENOBUFS) {
        struct payload found =
            find_attribute(find_attribute(message, TASKSTATS_TYPE_AGGR_PID), TASKSTATS_TYPE_STATS);
        struct taskstats stats = {0};

        if (found.size == 0)
            continue;
        memcpy(&stats, found.data, found.size < sizeof(stats) ? found.size : sizeof(stats));

        struct exit_report report = {(pid_t)stats.ac_pid, usage_of(&stats)};

        if (stats.version != MISALIGNED_VERSION && !take(context, report.tid, &report.usage))
            *ARRAY_PUSH(exits->waiting, exits->waiting_count) = report;
    }
}
