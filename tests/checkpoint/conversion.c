/* What a migration does with replies and timers, at moments that a whole run reaches only by chance. */
#include "checkpoint/migration.h"
#include "runtime/lone_atomic.h"
#include "runtime/transition.h"

#include <criterion/criterion.h>

enum { NOW = 5, OLD_ADVANCE = 100, NEW_ADVANCE = 7 };

static wd_time old_advance(wd_context *ctx, const void *state) {
    return OLD_ADVANCE;
}

static wd_time new_advance(wd_context *ctx, const void *state) {
    return NEW_ADVANCE;
}

static void reply_twice(wd_context *ctx, void *state, const wd_message *input) {
    wd_reply(ctx, 0, 1, 10, &(int32_t){11}, sizeof(int32_t));
    wd_reply(ctx, 0, 2, 20, &(int32_t){22}, sizeof(int32_t));
    wd_keep_timer(ctx);
}

static void widen(wd_context *ctx, const wd_message *stored) {
    const int64_t wide = *(const int32_t *)wd_payload(ctx, stored, sizeof(int32_t));
    wd_replace_message(ctx, &wide, sizeof wide);
}

static void reschedule(wd_context *ctx, void *state, const void *stored) {
}

static const struct interface one_output = {.outputs.count = 1};

struct scene {
    struct lone_atomic *lone;
    struct workbench bench;
    struct behaviour old, today;
    struct atomic *atomic;
};

static void initialise_and_give_input(struct workbench *bench, void *atomic) {
    transition_init(&bench->context, atomic);
    bench->context.now = NOW;
    transition_external(&bench->context, atomic, &(wd_message){0}, 0);
}

static void fire(struct workbench *bench, void *atomic) {
    transition_output(&bench->context, atomic);
    transition_internal(&bench->context, atomic);
}

/* Leaves the scene with the migrated atomic, which had an input at NOW. */
static void migrate(struct scene *scene, const wd_atomic *old, const wd_atomic *today, wd_migration migration) {
    scene->lone = lone_atomic_new();
    scene->old = behaviour_of(&(struct atomic_kind){old, NULL, &one_output});
    scene->today = behaviour_of(&(struct atomic_kind){today, NULL, &one_output});
    workbench_init(&scene->bench, scene->lone->model, NULL);
    struct atomic *stored = workbench_copy(&scene->bench, scene->lone->atomic, &scene->old);
    cr_assert(workbench_attempt(&scene->bench, initialise_and_give_input, stored));
    bytes record = {0};
    bytes converted = {0};
    atomic_record_append(stored, &record);
    const uint64_t digest = stored->progress.digest;
    migration.state_size = old->state_size;
    migration.replies = old->replies;
    scene->lone->atomic->behaviour = &scene->today;
    cr_assert(migration_apply(&scene->bench, &migration, scene->lone->atomic,
                              (const struct snapshot_record *)record.items, NOW, &converted));
    scene->atomic = workbench_copy(&scene->bench, scene->lone->atomic, &scene->today);
    cr_assert(atomic_record_restore(scene->atomic, &scene->bench.context.store,
                                    (const struct snapshot_record *)converted.items));
    cr_assert_eq(scene->atomic->progress.digest, digest);
    bytes_free(&record);
    bytes_free(&converted);
}

static void scene_free(struct scene *scene) {
    workbench_free(&scene->bench);
    lone_atomic_free(scene->lone);
}

static const wd_atomic silent = {.state_size = 8, .time_advance = old_advance};
static const wd_atomic replying = {
    .state_size = 8, .time_advance = old_advance, .external = reply_twice, .replies = true};
static const wd_atomic grown = {
    .state_size = 40, .time_advance = new_advance, .external = reply_twice, .replies = true};

Test(conversion, pending_replies_are_converted_and_the_timer_is_kept) {
    struct scene scene;
    migrate(&scene, &replying, &grown, (wd_migration){.reply = widen});
    cr_assert_eq(scene.atomic->progress.next, NOW);
    cr_assert(workbench_attempt(&scene.bench, fire, scene.atomic));
    cr_assert_eq(scene.bench.outputs.count, 2 * message_record_size(sizeof(int64_t)));
    for (uint32_t i = 1; i <= 2; i++) {
        const struct message_record *reply =
            (const struct message_record *)(scene.bench.outputs.items + (i - 1) * message_record_size(sizeof(int64_t)));
        cr_assert(reply->slot == i && reply->tick == 10 * (wd_time)i && reply->size == sizeof(int64_t));
        cr_assert_eq(*(const int64_t *)(reply + 1), 11 * (int64_t)i);
    }
    cr_assert_eq(scene.atomic->progress.next, OLD_ADVANCE);
    scene_free(&scene);
}

Test(conversion, a_type_may_begin_to_reply) {
    struct scene scene;
    migrate(&scene, &silent, &grown, (wd_migration){0});
    cr_assert_eq(scene.atomic->progress.next, OLD_ADVANCE);
    scene_free(&scene);
}

Test(conversion, the_time_advance_follows_unless_the_timer_is_kept) {
    struct scene scene;
    migrate(&scene, &silent, &grown, (wd_migration){.state = reschedule});
    cr_assert_eq(scene.atomic->progress.next, NOW + NEW_ADVANCE);
    scene_free(&scene);
}
