/* A member's side of a shared field. Its copy covers only its window. */
#include "shared/protocol.h"

static struct request *send_request(wd_context *ctx, const wd_shared *field, enum request_kind kind, size_t extra) {
    struct request *request = wd_reply_buffer(ctx, field->port, 0, 0, sizeof *request + extra);
    request->mark = REQUEST_MARK;
    request->kind = kind;
    request->epoch = field->epoch;
    return request;
}

static void require_role(wd_context *ctx, const wd_shared *field, wd_role least, const char *action) {
    static const char *const roles[] = {"an outsider", "waiting to join", "a subscriber", "a publisher"};
    if (field->role < least)
        wd_fail(ctx, "it cannot %s a shared field while it is %s", action, roles[field->role]);
}

static void begin_membership(wd_context *ctx, wd_shared *field, uint32_t port) {
    if (field->role != WD_OUTSIDER)
        wd_fail(ctx, "it must resign from a shared field before it creates or joins one");
    *field = (wd_shared){WD_WAITING, .port = port, .epoch = field->epoch + 1};
}

static void end_membership(wd_context *ctx, wd_shared *field) {
    wd_array_clear(ctx, &field->elements);
    wd_array_clear(ctx, &field->trailer);
    *field = (wd_shared){WD_OUTSIDER, .port = field->port, .epoch = field->epoch};
}

void wd_shared_create(wd_context *ctx, wd_shared *field, uint32_t port, const wd_shape *shape) {
    if (shape->dimensions < 1 || shape->dimensions > WD_MAX_DIMENSIONS)
        wd_fail(ctx, "a shared field has 1 to %d dimensions, not %u", WD_MAX_DIMENSIONS, shape->dimensions);
    const wd_rectangle whole = rectangle_of_shape(shape);
    if (!shape_is_valid(shape))
        wd_fail(ctx, "a shared field holds 1 byte to %zu MiB, not %zu elements of %u bytes", WD_MAX_FIELD_SIZE >> 20,
                wd_rectangle_volume(&whole, shape->dimensions), shape->element_size);
    begin_membership(ctx, field, port);
    send_request(ctx, field, CREATE, 0)->shape = *shape;
}

static void send_interest(wd_context *ctx, const wd_shared *field, enum request_kind kind, const wd_rectangle *interest,
                          wd_delivery delivery) {
    struct request *request = send_request(ctx, field, kind, 0);
    request->delivery = delivery;
    if (interest)
        request->rectangle = *interest;
}

void wd_shared_join(wd_context *ctx, wd_shared *field, uint32_t port, const wd_rectangle *interest,
                    wd_delivery delivery) {
    begin_membership(ctx, field, port);
    send_interest(ctx, field, JOIN, interest, delivery);
}

void wd_shared_set_interest(wd_context *ctx, const wd_shared *field, const wd_rectangle *interest,
                            wd_delivery delivery) {
    require_role(ctx, field, WD_WAITING, "set its interest in");
    send_interest(ctx, field, SET_INTEREST, interest, delivery);
}

void wd_shared_fetch(wd_context *ctx, const wd_shared *field) {
    require_role(ctx, field, WD_SUBSCRIBER, "fetch");
    send_request(ctx, field, FETCH, 0);
}

void wd_shared_publish(wd_context *ctx, const wd_shared *field) {
    require_role(ctx, field, WD_SUBSCRIBER, "ask to publish");
    send_request(ctx, field, PUBLISH, 0);
}

void *wd_shared_write(wd_context *ctx, const wd_shared *field, const wd_rectangle *rectangle) {
    require_role(ctx, field, WD_PUBLISHER, "write to");
    const wd_rectangle whole = rectangle_of_shape(&field->shape);
    if (!rectangle_holds(&field->shape, &whole, rectangle))
        wd_fail(ctx, "a rectangle that it writes reaches outside the shared field");
    const wd_rectangle written = rectangle_overlap(&field->shape, &whole, rectangle);
    struct request *request = send_request(ctx, field, WRITE, rectangle_bytes(&field->shape, &written));
    request->rectangle = written;
    return request + 1;
}

void wd_shared_write_trailer(wd_context *ctx, const wd_shared *field, const void *trailer, size_t size) {
    require_role(ctx, field, WD_PUBLISHER, "write the trailer of");
    if (size > WD_MAX_TRAILER_SIZE)
        wd_fail(ctx, "a trailer of %zu bytes is above the limit of %d", size, WD_MAX_TRAILER_SIZE);
    struct request *request = send_request(ctx, field, WRITE_TRAILER, size);
    if (size > 0)
        memcpy(request + 1, trailer, size);
}

void wd_shared_resign(wd_context *ctx, wd_shared *field) {
    require_role(ctx, field, WD_WAITING, "resign from");
    send_request(ctx, field, RESIGN, 0);
    end_membership(ctx, field);
}

void wd_shared_destroy(wd_context *ctx, wd_shared *field) {
    require_role(ctx, field, WD_PUBLISHER, "destroy");
    send_request(ctx, field, DESTROY, 0);
    end_membership(ctx, field);
}

/* What both windows cover stays. The old copy is let go, not saved. */
static void move_window(wd_context *ctx, wd_shared *field, const wd_rectangle *window) {
    const wd_shape *shape = &field->shape;
    const size_t volume = wd_rectangle_volume(window, shape->dimensions);
    wd_array moved = {0};
    if (volume > 0) {
        const wd_rectangle kept = rectangle_overlap(shape, &field->window, window);
        char *elements = wd_array_extend(ctx, &moved, volume, shape->element_size);
        sheet_copy(shape, &kept, (struct sheet){&field->window, whole_array(ctx, &field->elements)}, elements, window);
    }
    wd_array_clear(ctx, &field->elements);
    field->elements = moved;
    field->window = *window;
}

static void apply_changes(wd_context *ctx, wd_shared *field, const struct answer *answer) {
    if (memcmp(&answer->window, &field->window, sizeof field->window) != 0)
        move_window(ctx, field, &answer->window);
    const wd_rectangle *parts = (const wd_rectangle *)(answer + 1);
    const char *bytes = (const char *)(parts + answer->rectangles);
    for (const wd_rectangle *part = parts; part < parts + answer->rectangles; part++) {
        sheet_store(ctx, &field->shape, part, (struct sheet){part, bytes}, &field->elements, &field->window);
        bytes += rectangle_bytes(&field->shape, part);
    }
    if (answer->has_trailer)
        trailer_replace(ctx, &field->trailer, bytes, answer->trailer_size);
}

/* Only speculation or another program can deliver an answer that does not follow from the member's state. */
static bool is_in_turn(const wd_shared *field, const struct answer *answer) {
    if (answer->news == WD_SHARED_JOINED)
        return field->role == WD_WAITING && answer->role >= WD_SUBSCRIBER;
    if (answer->news == WD_SHARED_UPDATED || answer->news == WD_SHARED_PUBLISHING)
        return answer->role >= WD_SUBSCRIBER && field->role >= WD_SUBSCRIBER &&
               memcmp(&field->shape, &answer->shape, sizeof field->shape) == 0;
    return true;
}

wd_shared_event wd_shared_receive(wd_context *ctx, wd_shared *field, const wd_message *message) {
    const struct answer *answer = message->data;
    if (message->size < sizeof *answer || answer->mark != ANSWER_MARK)
        wd_fail(ctx, "wd_shared_receive is given a message that is not from a keeper");
    if (answer->news != WD_SHARED_DESTROYED && (field->role == WD_OUTSIDER || answer->epoch != field->epoch))
        return (wd_shared_event){WD_SHARED_NOTHING};
    if (!is_in_turn(field, answer))
        wd_fail(ctx, "the keeper of a shared field has answered out of turn");
    if (answer->news == WD_SHARED_JOINED)
        field->shape = answer->shape;
    if (answer->news == WD_SHARED_JOINED || answer->news == WD_SHARED_PUBLISHING)
        field->role = answer->role;
    if (answer->news == WD_SHARED_ALREADY_EXISTS)
        end_membership(ctx, field);
    if (answer->news == WD_SHARED_JOINED || answer->news == WD_SHARED_UPDATED)
        apply_changes(ctx, field, answer);
    return (wd_shared_event){answer->news, (const wd_rectangle *)(answer + 1), answer->rectangles, answer->member};
}

const void *wd_shared_at(wd_context *ctx, const wd_shared *field, const uint32_t *position) {
    require_role(ctx, field, WD_SUBSCRIBER, "read");
    const wd_rectangle *window = &field->window;
    for (uint32_t axis = 0; axis < field->shape.dimensions; axis++)
        if (position[axis] - window->start[axis] >= window->size[axis])
            wd_fail(ctx, "position %u in dimension %u is outside its window on a shared field", position[axis], axis);
    return wd_array_at(ctx, &field->elements, rectangle_offset(&field->shape, window, position));
}

const void *wd_shared_trailer(wd_context *ctx, const wd_shared *field, size_t *size) {
    *size = field->trailer.count;
    return whole_array(ctx, &field->trailer);
}
