#include "network/ports/wire.h"

#include "network/routes/failures.h"

#include <assert.h>

/* In the outbox, this precedes each message's data. */
struct envelope {
    wd_time emit_by; /* the message would then need no delay but its coupling's */
    uint32_t port, size;
};

enum { WORD = sizeof(uint64_t) };

/* Neither is negative. */
static wd_time time_after(wd_context *ctx, wd_time time, wd_time span) {
    const uint64_t sum = (uint64_t)time + (uint64_t)span;
    if (sum > INT64_MAX)
        wd_fail(ctx, "time overflow: a packet would leave beyond 63 bits of ticks");
    return (wd_time)sum;
}

static uint32_t outbox_words(size_t size) {
    return (uint32_t)((sizeof(struct envelope) + size + WORD - 1) / WORD);
}

/* The outbox never shrinks, as it is filled again within moments. */
OUT_OF_LINE static void grow_outbox(wd_context *ctx, struct ports *ports, uint32_t words) {
    wd_array_extend(ctx, &ports->outbox, words, WORD);
}

void *wire_message(wd_context *ctx, struct ports *ports, uint32_t port, wd_time start, size_t size) {
    const uint32_t words = outbox_words(size);
    if (ports->outbox.count - ports->outbox_used < words)
        grow_outbox(ctx, ports, words);
    struct envelope *envelope = wd_array_edit_span(ctx, &ports->outbox, ports->outbox_used, words);
    ports->outbox_used += words;
    const wd_time emit_by = time_after(ctx, start, ports->lag);
    assert(emit_by >= wd_now(ctx));
    *envelope = (struct envelope){emit_by, port, (uint32_t)size};
    ports->emit_by = emit_by < ports->emit_by ? emit_by : ports->emit_by;
    return envelope + 1;
}

INLINES_ITS_CALLS void ports_emit(wd_context *ctx, const void *state) {
    enum { BYTES_AHEAD = 256, CACHE_LINE = 64 };
    const struct ports *ports = state;
    const wd_time now = wd_now(ctx);
    const uint64_t *words = wd_array_span(ctx, &ports->outbox, 0, ports->outbox_used);
    for (uint32_t position = 0; position < ports->outbox_used;) {
        const struct envelope *envelope = (const struct envelope *)&words[position];
        __builtin_prefetch((const char *)envelope + BYTES_AHEAD);
        __builtin_prefetch((const char *)envelope + BYTES_AHEAD + CACHE_LINE);
        wd_send_to(ctx, 0, envelope->port, envelope->emit_by - now, envelope + 1, envelope->size);
        position += outbox_words(envelope->size);
    }
}

void ports_forget_emitted(struct ports *ports) {
    ports->outbox_used = 0;
    ports->emit_by = WD_NEVER;
}

/* Keeps the line busy for a frame, behind all that it has, and returns the frame's start. */
static wd_time occupy(wd_context *ctx, const struct egress *egress, uint32_t size, wd_time earliest) {
    const wd_time start = later(earliest, egress->output->busy_until);
    count_sent(egress->output, &egress->fabric->queue.span, size, start,
               time_after(ctx, start, time_on_wire(egress->output, size)));
    return start;
}

/* The port comes by value, which leaves the caller's in registers. */
OUT_OF_LINE static bool loses(wd_context *ctx, struct egress egress, wd_time start) {
    const uint32_t port = egress.ports->first_port + egress.port;
    const double loss = egress.fabric->ports[port].line.loss;
    if (!(loss > 0 && draw_fraction(ctx, &egress, 0) < loss) &&
        !failures_cut(egress.fabric, port, start, egress.output->busy_until))
        return false;
    edit_history(ctx, &egress, 0)->losses += is_measured(&egress, start);
    return true;
}

static struct telemetry telemetry_of(const struct egress *egress, uint32_t size, wd_time start) {
    const struct output *output = egress->output;
    return (struct telemetry){(uint32_t)((uint64_t)start / TELEMETRY_TICKS), (uint32_t)(output->sent_bytes - size),
                              (uint32_t)least_bytes(output->waiting_bytes, UINT32_MAX),
                              (float)(egress->fabric->rate_of_one_tick / output->ticks_per_byte)};
}

/* Both sizes are constants, where the caller can make them so. */
static struct frame *post(wd_context *ctx, const struct egress *egress, const struct frame *frame, size_t size,
                          size_t new_size) {
    const struct output *output = egress->output;
    const wd_time least_start = output->busy_until - time_on_wire(output, egress->fabric->format.least_size);
    return copy_frame(wire_message(ctx, egress->ports, egress->port, least_start, new_size), frame, size);
}

OUT_OF_LINE static struct frame *post_unusual(wd_context *ctx, struct egress egress, const struct frame *frame,
                                              uint32_t new_hops) {
    const struct frame_format *format = &egress.fabric->format;
    return post(ctx, &egress, frame, frame_message_size(format, frame->hop_count),
                frame_message_size(format, new_hops));
}

struct frame *wire_send(wd_context *ctx, const struct egress *egress, const struct frame *frame, wd_time earliest,
                        bool adds_hop) {
    const struct frame_format *format = &egress->fabric->format;
    struct output *output = egress->output;
    const wd_time start = occupy(ctx, egress, frame->size, earliest);
    output->data_until = frame->flags & FRAME_URGENT ? output->data_until : output->busy_until;
    if (RARELY(output->can_lose) && loses(ctx, *egress, start))
        return NULL;
    if (!format->has_telemetry)
        return USUALLY(format->usual_message_size == BARE_FRAME_SIZE)
                   ? post(ctx, egress, frame, BARE_FRAME_SIZE, BARE_FRAME_SIZE)
                   : post_unusual(ctx, *egress, frame, 0);

    const uint32_t hops = frame->hop_count;
    const bool gets_hop = adds_hop & ((frame->flags & (FRAME_TELEMETRY | FRAME_URGENT)) == FRAME_TELEMETRY) &
                          (hops < MOST_TELEMETRY_HOPS);
    struct frame *sent =
        USUALLY(format->usual_message_size == TELEMETRY_FRAME_SIZE && hops + gets_hop <= format->usual_hops)
            ? post(ctx, egress, frame, TELEMETRY_FRAME_SIZE, TELEMETRY_FRAME_SIZE)
            : post_unusual(ctx, *egress, frame, hops + gets_hop);
    if (adds_hop) {
        /* Data and replies come in no order, so a frame that wants no hop has it written elsewhere. */
        struct telemetry unwanted;
        struct telemetry *const places[] = {&unwanted, sent->slots + format->first_hop + hops};
        *places[gets_hop] = telemetry_of(egress, frame->size, start);
        sent->hop_count = (hops + gets_hop) & HOP_COUNT_MASK;
    }
    return sent;
}

/* When the data frame that is on the wire ends. `data_until` may be that of one which has been let in among urgent
 * ones. */
static wd_time data_on_wire_until(const struct egress *egress, wd_time now) {
    const wd_time left = egress->output->data_until - now;
    const wd_time longest = time_on_wire(egress->output, egress->fabric->format.full_size);
    return now + later(left < longest ? left : longest, 0);
}

/* Without PFC, urgent frames have twice the room of a lane, as in NDP's switches. */
OUT_OF_LINE static bool overflows(wd_context *ctx, struct egress egress, uint32_t size, wd_time now) {
    const wd_time backlog = egress.output->busy_until - data_on_wire_until(&egress, now);
    const int64_t room = port_rule(egress.fabric->plan, egress.ports->first_port + egress.port)->urgent_room;
    if (backlog <= 0 || (double)backlog / egress.output->ticks_per_byte + size <= (double)room)
        return false;
    edit_history(ctx, &egress, 0)->drops += is_measured(&egress, now);
    return true;
}

bool wire_drops_urgent(wd_context *ctx, const struct egress *egress, uint32_t size, wd_time now) {
    return egress->output->busy_until - now > egress->fabric->plan->safe_urgent_backlog &&
           overflows(ctx, *egress, size, now);
}

/* A pause waits only for the data frame that is on the wire. It is never lost, even on a failed link: a real one would
 * be repeated, or would run out. */
OUT_OF_LINE void wire_set_pausing(wd_context *ctx, const struct egress *ingress, uint32_t lane_number, bool pauses) {
    const struct fabric *fabric = ingress->fabric;
    edit_lane(ctx, ingress, lane_number)->is_pausing = pauses;
    if (pauses)
        ingress->ports->pausing_count++;
    else
        ingress->ports->pausing_count--;
    const struct frame frame = {.size = (uint16_t)fabric->format.least_size,
                                .kind = pauses ? FRAME_KIND_PAUSE : FRAME_KIND_RESUME,
                                .priority = fabric->plan->priority_of[lane_number] & (PRIORITIES - 1U)};
    const wd_time start = data_on_wire_until(ingress, ingress->now);
    occupy(ctx, ingress, frame.size, ingress->now);
    memcpy(wire_message(ctx, ingress->ports, ingress->port, start, BARE_FRAME_SIZE), &frame, BARE_FRAME_SIZE);
}
