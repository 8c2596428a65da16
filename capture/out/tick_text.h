/* The pieces that an export and the live events write alike. */
#ifndef PMUDB_CAPTURE_OUT_TICK_TEXT_H
#define PMUDB_CAPTURE_OUT_TICK_TEXT_H

#include "capture/cursor.h"
#include "common/buffer.h"

/* A number that reads back the same, or nothing for NULL. */
void tick_text_value(struct buffer *out, struct value value);

/* {t, t_ns, dt_ns, values[], and coverage[] if any is below 1} */
void tick_text_json(struct buffer *out, const struct cursor *cursor);

/* {t, t_ns, text} */
void tick_text_mark(struct buffer *out, const struct mark *mark);

/* The capture and its series[], as a JSON object that lacks its closing brace. */
void tick_text_open_capture(struct buffer *out, const struct capture *capture,
                            const struct series *series, size_t count);

#endif
