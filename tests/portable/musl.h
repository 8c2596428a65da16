/* Comes before each source in `make check-musl`. */
#include <string.h>

/* musl 1.2.5 took basename out of <string.h>. This hides it in older ones, but not <libgen.h>'s. */
#define basename posix_basename
