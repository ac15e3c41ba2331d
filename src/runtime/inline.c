/* The library's own copy of each call that warpdevs/inline.h defines, and the proof that they read the right fields. */
#define WD_INLINE

#include "runtime/context.h"

#include <assert.h>

#define ASSERT_SHARED(inner, head, member)                                                                             \
    static_assert(offsetof(inner, member) == offsetof(head, member) &&                                                 \
                      sizeof(__typeof__(((inner *)0)->member)) == sizeof(__typeof__(((head *)0)->member)),             \
                  #inner " must begin as " #head " does")

ASSERT_SHARED(struct behaviour, wd_behaviour_head, parameters);
ASSERT_SHARED(struct atomic, wd_atomic_head, behaviour);
ASSERT_SHARED(struct atomic, wd_atomic_head, index);
static_assert(offsetof(struct atomic, progress.last) == offsetof(wd_atomic_head, last_transition),
              "wd_atomic_head's unread bytes must reach to the atomic's progress");
ASSERT_SHARED(struct probe, wd_probe_head, read_clock);
ASSERT_SHARED(struct probe, wd_probe_head, read_elapsed);
ASSERT_SHARED(wd_context, wd_context_head, atomic);
ASSERT_SHARED(wd_context, wd_context_head, now);
ASSERT_SHARED(wd_context, wd_context_head, probe);
ASSERT_SHARED(wd_context, wd_context_head, ticks_per_unit);
ASSERT_SHARED(wd_context, wd_context_head, layer_widths);
ASSERT_SHARED(wd_context, wd_context_head, random);
ASSERT_SHARED(wd_context, wd_context_head, phase);
ASSERT_SHARED(wd_context, wd_context_head, random_left);
ASSERT_SHARED(wd_context, wd_context_head, keep_timer);
static_assert((int)PHASE_EXTERNAL == WD_PHASE_EXTERNAL && (int)PHASE_TIME_ADVANCE == WD_LAST_PHASE_TO_DRAW,
              "the phases must have the numbers that the inline calls test");
