#include "stepping/notes.h"

#include "checkpoint/pairs.h"

/* Stored checkpoints hold this subject, so it must not change. */
#define HOST_SUBJECT "the host's state"

/* Followed by the outputs that are still on a delay. A value in a recipe is a text, so each byte is two letters. */
struct host_state {
    wd_time now;
    uint64_t injected;
};

enum { FIRST_LETTER = 'a', LETTERS = 16 };

void stepper_write_notes(const struct stepper *stepper, bytes *pairs) {
    bytes state = {0};
    bytes text = {0};
    bytes_append(&state, &(struct host_state){stepper->now, stepper->injected}, sizeof(struct host_state));
    outbox_save(&stepper->outbox, &state);
    for (size_t i = 0; i < state.count; i++) {
        bytes_append_char(&text, (char)(FIRST_LETTER + (unsigned char)state.items[i] / LETTERS));
        bytes_append_char(&text, (char)(FIRST_LETTER + (unsigned char)state.items[i] % LETTERS));
    }
    pairs_add(pairs, HOST_SUBJECT, "", bytes_text(&text));
    bytes_free(&state);
    bytes_free(&text);
}

bool stepper_read_notes(struct stepper *stepper, const struct manifest *manifest) {
    const char *text = pairs_find(&manifest->recipe, HOST_SUBJECT, "");
    stepper->now = manifest->least_until;
    /* A plain run that resumed a host's checkpoint may still hold that host's inputs. New ones must follow them. */
    stepper->injected = UINT64_C(1) << 62;
    if (!text)
        return true;
    bytes state = {0};
    for (; text[0] && text[1]; text += 2)
        bytes_append_char(&state, (char)((text[0] - FIRST_LETTER) * LETTERS + text[1] - FIRST_LETTER));
    struct host_state host = {0};
    bool is_sound = state.count >= sizeof host;
    if (is_sound) {
        memcpy(&host, state.items, sizeof host);
        VECTOR_DROP_FIRST(state, sizeof host);
        is_sound = outbox_restore(&stepper->outbox, &stepper->job->model->root->interface.outputs, &state);
    }
    stepper->now = MAX(stepper->now, host.now);
    stepper->injected = host.injected;
    bytes_free(&state);
    return is_sound;
}
