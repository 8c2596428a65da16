/* as-user [--perfmon] COMMAND...: runs a command as nobody, with no capability or CAP_PERFMON. */
#include <err.h>
#include <grp.h>
#include <linux/capability.h>
#include <stdbool.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NOBODY 65534

static void keep_perfmon(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    __u32 bit = CAP_TO_MASK(CAP_PERFMON);

    sets[CAP_TO_INDEX(CAP_PERFMON)] = (struct __user_cap_data_struct){bit, bit, bit};
    if (syscall(SYS_capset, &header, sets) < 0 ||
        prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_PERFMON, 0, 0) < 0)
        err(1, "cannot keep CAP_PERFMON");
}

int main(int argc, char **argv)
{
    bool perfmon = argc > 1 && strcmp(argv[1], "--perfmon") == 0;
    char **command = argv + 1 + perfmon;

    if (!*command)
        errx(2, "usage: as-user [--perfmon] COMMAND...");
    if (prctl(PR_SET_KEEPCAPS, perfmon) < 0 || setgroups(0, NULL) < 0 || setgid(NOBODY) < 0 ||
        setuid(NOBODY) < 0)
        err(1, "cannot become nobody");
    if (perfmon)
        keep_perfmon();
    execvp(*command, command);
    err(1, "cannot run %s", *command);
}
