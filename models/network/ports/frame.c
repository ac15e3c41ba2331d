#include "network/ports/ports.h"

void frame_print(wd_context *ctx, const wd_message *output) {
    struct frame frame;
    wd_require(ctx, output->size >= BARE_FRAME_SIZE);
    memcpy(&frame, output->data, BARE_FRAME_SIZE);
    if (frame.kind >= FRAME_KIND_PAUSE) {
        static const char *const names[] = {"pause", "resume", "probe"};
        wd_print(ctx, "%s priority %u", names[frame.kind - FRAME_KIND_PAUSE], (unsigned)frame.priority);
        return;
    }
    wd_print(ctx, "flow %u %s %u, %u B%s%s", frame.flow, frame.flags & FRAME_REPLY ? "reply" : "data", frame.number,
             (unsigned)frame.size, frame.flags & FRAME_TRIMMED ? " trimmed" : "",
             frame.flags & FRAME_MARKED ? " ce" : "");
}
