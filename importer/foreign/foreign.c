/* Files that people take for captures, and that are not read. */
#include "importer/foreign/foreign.h"

#include <fnmatch.h>
#include <unistd.h>

#include "common/text/text.h"

enum {
    MAX_SIGNS = 7,
    MAGIC_SIZE = 16
};

static const struct foreign {
    const char *magics[MAX_SIGNS + 1]; /* how a binary file starts */
    const char *lines[MAX_SIGNS + 1];  /* shell patterns */
    const char *advice;
} foreigners[] = {
    {{"PERFILE2", "2ELIFREP", "PERFFILE"},
     {NULL},
     "this is a perf.data file. If `perf stat record` made it, import what `perf stat report` "
     "prints. If `perf record` did, run `perf script -F +pid -i FILE | pmudb import --name NAME "
     "-`"},
    {{NULL},
     {"# Samples: * of event*", "# Overhead *"},
     "this is the output of perf report, which has shares of samples and no counts; import the "
     "output of `perf script` or `perf stat`, or record with `pmudb record --profile -- COMMAND`"},
    {{"\x96\xd5", "\xd5\x96"},
     {"Linux *(*)*_*_*(* CPU)*", "# hostname;interval;timestamp;*"},
     "this is from sar or another tool of sysstat, which keeps rates and no counts; record the "
     "machine with `pmudb record -a`, or save the figures as CSV with the header "
     "time,counter,value,kind and the kind gauge"},
    {{NULL},
     {"*Area?Value?Unit?Description*", "*end_Bound*% Slots*", "# [0-9].*-full* on *"},
     "this is the output of toplev, which has its results and not the counts behind them; record "
     "those with `pmudb record -M TopdownL1 -- COMMAND`, or another group of `pmudb metrics host`"},
    {{NULL},
     {"*[,;]insn per cycle[,;]*", "*time[,; ]*%  tma_*", "*[,;]%  tma_*[,;]%  tma_*",
      "*retiring[,;]bad speculation[,;]*", "#*time*retiring  *bad speculation*",
      "{*\"insn per cycle\" : *", "*{\"metric-value\" : *"},
     "this is the output of perf stat --metric-only or --topdown, which has ratios and not the "
     "counts behind them; run it without that option, or record with `pmudb record -M GROUP`"},
    {{"\x1f\x8b",
      "\xfd"
      "7zXZ",
      "\x28\xb5\x2f\xfd", "BZh91AY"},
     {NULL},
     "this file is compressed; unpack it, or pipe a capture in, as in "
     "`zcat run.csv.gz | pmudb import --name run -`"},
    {{"PK\x03\x04"},
     {NULL},
     "this is a ZIP archive or a spreadsheet; unpack it, or save it as CSV"},
};

static const char *advise_binary(const char *head)
{
    for (size_t i = 0; i < COUNT_OF(foreigners); i++)
        for (const char *const *magic = foreigners[i].magics; *magic; magic++)
            if (text_starts_with(head, *magic))
                return foreigners[i].advice;
    return NULL;
}

static const char *advise_text(const char *line)
{
    for (size_t i = 0; i < COUNT_OF(foreigners); i++)
        for (const char *const *pattern = foreigners[i].lines; *pattern; pattern++)
            if (fnmatch(*pattern, line, 0) == 0)
                return foreigners[i].advice;
    return NULL;
}

bool foreign_is_binary(const char *head)
{
    return advise_binary(head) != NULL;
}

/* Never surely: perf stat may have run the program that printed it. */
static enum resemblance recognise(const char *line)
{
    return advise_text(line) ? RESEMBLES_CLOSELY : RESEMBLES_NOT;
}

static int refuse(struct import_job *job, struct text_input *input, struct error *err)
{
    char head[MAGIC_SIZE + 1] = "";
    const char *advice = pread(input->fd, head, MAGIC_SIZE, 0) > 0 ? advise_binary(head) : NULL;
    int rc = 1;

    while (!advice && (rc = text_input_next(input, err)) > 0)
        advice = advise_text(input->line);
    return rc < 0 ? -1 : job_error(job, 0, err, "%s", advice ? advice : "it holds no counts");
}

const struct capture_format foreign_format = {
    .name = "foreign", .recognise = recognise, .read = refuse};
