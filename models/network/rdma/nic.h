/* A host under roce and ndp. Its state is shared by the files of this folder:
 *
 *   nic.c       the atomic
 *   outlet.c    what a port sends next
 *   sender.c    a flow at its source, with timeouts.c for its losses and control.c for its congestion control
 *   receiver.c  a flow at its destination, with NDP's pulls */
#pragma once

#include "network/ports/ports.h"
#include "network/rdma/flow_table.h"
#include "network/rdma/packet_set.h"
#include "network/rdma/plan.h"
#include "network/traffic/schedule.h"

/* In every reply, `word` is the receiver's first missing packet, but in a pull, and in a reply that carries one, it is
 * the count of pulls. `number` is the data packet that is answered. */
enum frame_kind { KIND_DATA, KIND_ACK, KIND_NACK, KIND_PULL };
enum transport_flag { REPLY_ECHOES_MARK = 1, REPLY_PULLS = 2 };

/* A timeout is at least this many base round trips. */
enum { ROUND_TRIPS_PER_TIMEOUT = 4 };

/* A flow's place in the line for a port. */
struct turn {
    uint32_t flow;
    uint32_t ticket; /* the place counts only while the flow has the same */
};

/* The host's side of one port. */
struct outlet {
    wd_time departure; /* when the next frame leaves, or WD_NEVER */
    wd_time wake;      /* by when the host must have worked that out */
    wd_time free_at;
    double ticks_per_byte;
    wd_time slack; /* how long after its departure a full frame can still be sent, and arrive on time */
    /* The flows that have a packet to send, by when it is due. Often there is only the first. */
    wd_time first_due;
    uint32_t first_flow;
    bool has_first, first_is_full;
    bool is_halted, replies_are_paused;
    wd_heap turns;
    wd_fifo replies; /* frames that can be paused, and so could not go at once */
    wd_fifo parked;  /* turns whose priority is paused */

    wd_time next_pull; /* the earliest time for one */
    wd_heap pulls;     /* flows that are owed one */
};

/* A flow at its source, while it is open. */
struct rdma_sender {
    struct controlled_flow pace;
    double ticks_per_byte; /* at its rate */
    wd_time last_start;    /* of a packet */
    wd_time last_progress; /* when the first missing packet last changed */
    wd_time due;           /* of its turn */
    wd_time timer_alarm;   /* its entry in the host's alarms that stands for the control's timer */
    struct packet_set acknowledged;
    uint32_t highest;        /* the first packet that was never sent */
    uint32_t answered;       /* the packet after the highest that had a reply */
    uint32_t pulls, credit;  /* NDP: the greatest count so far, and how many packets it may send */
    uint32_t ticket, outlet; /* of its turn */
    uint32_t route;          /* of its next frame, as is `routed_turn` */
    uint16_t routed_turn, turn;
    uint16_t last_size, last_payload;
    uint16_t idle_expiries; /* of the control's timer, since the last packet */
    uint8_t priority;
    uint8_t timeouts; /* in a row */
    uint8_t probes;   /* NDP: timeouts for want of a pull */
    bool has_turn, has_alarm;

    /* The packets before `watched_end` that are not in `resends` were last sent by `watched_since`. */
    bool has_sent_since;
    uint32_t watched_end;
    /* Packets to send again. The first `resent` have gone, and stay until the next check for losses. */
    wd_fifo resends;
    uint32_t resent;
    uint32_t retransmits;
    wd_time watched_since, rto;

    _Alignas(8) unsigned char control[];
};

enum alarm_kind { ALARM_TIMEOUT, ALARM_CONTROL };

struct alarm {
    uint32_t flow;
    enum alarm_kind kind;
};

/* A flow at its destination, until it has every packet. */
struct rdma_receiver {
    struct packet_set arrived;
    uint32_t packets;
    uint32_t pulls, owed_pulls;
    uint16_t turn;
    bool has_complained; /* of the present gap */
    wd_time complained_at;
    _Alignas(8) unsigned char control[];
};

enum outcome_phase { FLOW_UNSTARTED, FLOW_OPEN, FLOW_FINISHED, FLOW_GIVEN_UP };

/* What is kept of every flow at its source. */
struct outcome {
    wd_time start, end;
    int64_t acknowledged_bytes;
    uint32_t retransmits;
    enum outcome_phase phase;
};

/* What each packet needs comes first. */
struct nic {
    struct ports ports;
    wd_time departure, wake; /* the earliest of any outlet; `wake` includes its pulls */
    wd_time next_start, next_alarm;
    struct flow_table senders, receivers;
    int64_t delivered_bytes, measured_bytes;
    wd_array more_outlets;
    struct outlet outlet;
    struct progress progress;
    uint32_t next_flow; /* a position in the fabric's outgoing flows */
    wd_heap alarms;     /* each a struct alarm */
    wd_array outcomes;  /* by position among the host's outgoing flows */
    wd_array completed; /* a bit for each incoming flow */
    struct packet_set scratch;
    int64_t timeouts;
    _Alignas(8) unsigned char records[]; /* the tables' own: a receiver, and then a sender */
};

/* What the functions of one transition work with. */
struct nic_work {
    wd_context *ctx;
    struct nic *nic;
    const struct fabric *fabric;
    const struct rdma_plan *plan;
};

/* The size of its state depends on the congestion control. */
const wd_atomic *nic_type_new(wd_builder *builder, const struct fabric *fabric);

static inline wd_time earlier_of(wd_time a, wd_time b) {
    return a < b ? a : b;
}

static inline wd_time later_of(wd_time a, wd_time b) {
    return a > b ? a : b;
}

static inline struct outlet *outlet_at(const struct nic_work *work, uint32_t port) {
    return port == 0 ? &work->nic->outlet : wd_array_edit(work->ctx, &work->nic->more_outlets, port - 1);
}

static inline const struct outlet *outlet_to_read(const struct nic_work *work, uint32_t port) {
    return port == 0 ? &work->nic->outlet : wd_array_at(work->ctx, &work->nic->more_outlets, port - 1);
}

static inline wd_time outlet_time(const struct outlet *outlet, uint32_t bytes) {
    return line_time(&(struct line){outlet->ticks_per_byte}, bytes);
}

void nic_set_alarm(const struct nic_work *work, const struct rdma_sender *sender, enum alarm_kind kind, wd_time time);

/* NULL if the flow is not open. */
struct rdma_sender *sender_of(const struct nic_work *work, uint32_t flow);

/* ---- outlet.c. The `now` of a call is that of the departure which it belongs to, if there is one. ---- */

void outlet_init(const struct nic_work *work, uint32_t port);
/* Follows each change to a sender: gives it a turn, or moves or takes away the one that it has. */
void outlet_seat(const struct nic_work *work, struct rdma_sender *sender, wd_time now);
void outlet_unseat(const struct nic_work *work, struct rdma_sender *sender, wd_time now);
/* Sends the frame whose `departure` has come. */
void outlet_depart(const struct nic_work *work, uint32_t port);
void outlet_resume(const struct nic_work *work, uint32_t port);
/* Routes the frame, and sends it ahead of all waiting data. */
void outlet_reply(const struct nic_work *work, struct frame *reply);

/* ---- sender.c ---- */

void rdma_sender_open(const struct nic_work *work, uint32_t flow);
void rdma_sender_close(const struct nic_work *work, struct rdma_sender *sender, enum outcome_phase phase);
bool rdma_sender_is_ready(const struct rdma_plan *plan, const struct rdma_sender *sender);
int64_t rdma_sender_acknowledged_bytes(wd_context *ctx, const struct rdma_sender *sender);
/* In bytes. Infinite if there is none. */
double rdma_sender_window(const struct rdma_plan *plan, const struct rdma_sender *sender);
/* Fills in the frame that leaves at `now`. False if it turns out to have none. */
bool rdma_sender_next(const struct nic_work *work, struct rdma_sender *sender, wd_time now, struct frame *frame);
void rdma_sender_take_reply(const struct nic_work *work, const struct frame *reply);
/* Tells the control, and under go-back-N goes back. */
void rdma_sender_note_loss(const struct nic_work *work, struct rdma_sender *sender, bool is_timeout);

/* ---- timeouts.c ---- */

/* For a sender that has no alarm. */
void timeouts_watch(const struct nic_work *work, struct rdma_sender *sender, wd_time now);
/* For when its alarm has come. It may close the sender. */
void timeouts_check(const struct nic_work *work, struct rdma_sender *sender);

/* ---- control.c ---- */

/* Sets the rest of a new sender's pace. */
void control_start(const struct nic_work *work, struct rdma_sender *sender, const struct path_figures *path);
/* Lets the timer run out, if it has by `now`. */
void control_catch_up(const struct nic_work *work, struct rdma_sender *sender, wd_time now);
void control_ring(const struct nic_work *work, struct rdma_sender *sender);
void control_send(const struct nic_work *work, struct rdma_sender *sender, struct frame *frame, wd_time now);
void control_feedback(const struct nic_work *work, struct rdma_sender *sender, const struct frame *reply,
                      uint32_t delivered);
void control_loss(const struct nic_work *work, struct rdma_sender *sender, bool is_timeout);

/* ---- receiver.c ---- */

void rdma_receiver_take_data(const struct nic_work *work, uint32_t port, struct frame *frame);
void rdma_receiver_pull(const struct nic_work *work, uint32_t port);

/* ---- nic_report.c ---- */

void nic_report(wd_context *ctx, const void *state);
void nic_observe(wd_context *ctx, const void *state, double *values);
extern const wd_series nic_flow_series;
