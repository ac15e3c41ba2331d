/* Checks the messages that come from another program, whose sizes and rectangles cannot be trusted. What depends on the
 * field's state is checked by their receivers. */
#include "shared/protocol.h"

bool shape_is_valid(const wd_shape *shape) {
    if (shape->dimensions < 1 || shape->dimensions > WD_MAX_DIMENSIONS || shape->element_size == 0)
        return false;
    const wd_rectangle whole = rectangle_of_shape(shape);
    const size_t volume = wd_rectangle_volume(&whole, shape->dimensions);
    return volume > 0 && volume <= WD_MAX_FIELD_SIZE / shape->element_size;
}

bool rectangle_is_cut_to(const wd_shape *shape, const wd_rectangle *outer, const wd_rectangle *inner) {
    const wd_rectangle overlap = rectangle_overlap(shape, outer, inner);
    return memcmp(&overlap, inner, sizeof overlap) == 0;
}

const char *request_check(const void *data, size_t size) {
    struct request request = {0};
    if (size >= sizeof request)
        memcpy(&request, data, sizeof request);
    if (request.mark != REQUEST_MARK || (unsigned)request.kind > DESTROY || (unsigned)request.delivery > WD_ON_DEMAND)
        return "it is not a request to the keeper of a shared field";
    if (request.kind == CREATE && !shape_is_valid(&request.shape))
        return "it creates a field of an impossible shape";
    const size_t most = request.kind == WRITE_TRAILER ? WD_MAX_TRAILER_SIZE : 0;
    return request.kind != WRITE && size - sizeof request > most ? "it is too long for its kind of request" : NULL;
}

/* `rest` follows the answer itself. */
static const char *check_contents(const struct answer *answer, const char *rest, size_t size) {
    if (!shape_is_valid(&answer->shape))
        return "its field has an impossible shape";
    const wd_rectangle whole = rectangle_of_shape(&answer->shape);
    if (!rectangle_is_cut_to(&answer->shape, &whole, &answer->window))
        return "its window reaches outside the field";
    uint64_t expected = (uint64_t)answer->rectangles * sizeof(wd_rectangle) + answer->trailer_size;
    for (uint32_t i = 0; i < answer->rectangles && expected <= size; i++) {
        wd_rectangle part;
        memcpy(&part, rest + i * sizeof part, sizeof part);
        if (!rectangle_is_cut_to(&answer->shape, &answer->window, &part))
            return "one of its rectangles reaches outside its window";
        if (answer->news != WD_SHARED_NOTICE)
            expected += rectangle_bytes(&answer->shape, &part);
    }
    return expected == size ? NULL : "its size is not that of its rectangles and its trailer";
}

const char *answer_check(const void *data, size_t size) {
    struct answer answer = {0};
    if (size >= sizeof answer)
        memcpy(&answer, data, sizeof answer);
    if (answer.mark != ANSWER_MARK || (unsigned)answer.news > WD_SHARED_DESTROYED ||
        (unsigned)answer.role > WD_PUBLISHER || answer.trailer_size > WD_MAX_TRAILER_SIZE)
        return "it is not an answer from the keeper of a shared field";
    if (answer.news == WD_SHARED_JOINED || answer.news == WD_SHARED_UPDATED || answer.news == WD_SHARED_NOTICE)
        return check_contents(&answer, (const char *)data + sizeof answer, size - sizeof answer);
    return answer.rectangles > 0 || size > sizeof answer ? "it is too long for its kind of answer" : NULL;
}
