/* What the first rank tells the others during a build: what each loader gave, and at last what model it has built. */
#include "model/builder.h"
#include "model/input_cache.h"
#include "model/likeness.h"

/* The last byte of what is shared. With it, ranks that load different numbers of times still keep in step. */
enum news { NEWS_REFUSAL, NEWS_LOADED, NEWS_BUILD_ENDED };

static enum news kind_of(const bytes *news) {
    return (enum news)VECTOR_LAST(*news);
}

static void explain_difference(wd_builder *builder, const char *aspect) {
    bytes_printf(builder->refusal,
                 "the ranks built different models: they differ in their %s. A build must not depend on rand(), the "
                 "clock, the environment or a file of one node; use wd_build_random and wd_load",
                 aspect);
}

static bytes run_loader(wd_builder *builder, wd_loader *loader, const void *argument) {
    jmp_buf escape;
    builder->escape = &escape;
    if (setjmp(escape)) {
        bytes refusal = *builder->refusal;
        *builder->refusal = (bytes){0};
        bytes_append_char(&refusal, NEWS_REFUSAL);
        return refusal;
    }
    size_t size = 0;
    char *data = loader(builder, argument, &size);
    bytes loaded = {data, size, size};
    loaded.capacity += 2;
    loaded.items = reallocate(loaded.items, loaded.capacity);
    bytes_append_char(&loaded, NEWS_LOADED);
    return loaded;
}

static bytes load_here(wd_builder *builder, wd_loader *loader, const void *argument) {
    jmp_buf *const outer = builder->escape;
    const size_t outer_temporaries = builder->temporaries.count;
    const bytes loaded = run_loader(builder, loader, argument);
    builder_free_temporaries(builder, outer_temporaries);
    builder->escape = outer;
    return loaded;
}

static bytes copy_of(const bytes *news) {
    bytes copy = {0};
    bytes_append(&copy, news->items, news->count);
    return copy;
}

struct load {
    wd_loader *loader;
    const void *argument;
    bool is_named; /* the argument is a text, and so tells all that the loader can know of the parameters */
};

/* Any other argument may lead anywhere, so the loader's result is only good for a build with the same settings. */
static struct table_key key_of(wd_builder *builder, struct load load) {
    bytes *key = &builder->scratch;
    key->count = 0;
    if (load.is_named) {
        bytes_printf(key, "named %d %s", builder->model->scale.in_seconds, (const char *)load.argument);
    } else {
        bytes_printf(key, "call %zu", builder->model->loaded.count);
        for (size_t i = 0; i < builder->request->setting_count; i++)
            bytes_printf(key, "%c%s=%s", '\0', builder->request->settings[i].name, builder->request->settings[i].value);
    }
    return table_name_key((uintptr_t)load.loader, key->items, key->count);
}

/* A copy, since a model may write to what it has loaded while it builds. */
static bytes repeat_load(wd_builder *builder, const struct cached_input *cached) {
    builder->model->build_draws += cached->depends_on_seed;
    builder_note_inputs(builder, &cached->inputs);
    bytes_append_all(&builder->model->notices, &cached->notices);
    return copy_of(&cached->data);
}

static bytes load_through_cache(wd_builder *builder, struct load load) {
    struct input_cache *cache = builder->request->cache;
    struct model *model = builder->model;
    if (!cache)
        return load_here(builder, load.loader, load.argument);
    const struct table_key key = key_of(builder, load);
    const struct cached_input *cached = input_cache_find(cache, key);
    if (cached && (!cached->depends_on_seed || cached->seed == model->build_seed))
        return repeat_load(builder, cached);
    const size_t known_inputs = model->inputs.count;
    const size_t known_notices = model->notices.count;
    const uint64_t unseen_draws = load.is_named ? model->build_draws : 0;
    const bytes loaded = load_here(builder, load.loader, load.argument);
    if (kind_of(&loaded) != NEWS_LOADED)
        return loaded;
    struct cached_input *entry = input_cache_add(cache, key);
    entry->data = copy_of(&loaded);
    entry->depends_on_seed = model->build_draws > unseen_draws;
    entry->seed = model->build_seed;
    inputs_encode(model, known_inputs, &entry->inputs);
    bytes_append_text(&entry->notices, bytes_text(&model->notices) + known_notices);
    return loaded;
}

/* The first rank gives its `news` and the inputs from that position on, and the others get them. */
static void share_news(wd_builder *builder, bytes *news, size_t known_inputs) {
    builder->request->share(builder->request->share_argument, news);
    builder->has_heard_end = kind_of(news) == NEWS_BUILD_ENDED;
    if (!builder->has_heard_end)
        builder_share_inputs(builder, known_inputs);
}

static const void *load_and_share(wd_builder *builder, struct load load, size_t *size) {
    const struct model_request *request = builder->request;
    struct model *model = builder->model;
    const size_t known_inputs = model->inputs.count;
    bytes loaded = {0};
    if (request->earlier_build && model->loaded.count < request->earlier_build->loaded.count)
        loaded = copy_of(&request->earlier_build->loaded.items[model->loaded.count]);
    else if (request->loads || !request->share)
        loaded = load_through_cache(builder, load);
    if (request->share)
        share_news(builder, &loaded, known_inputs);
    VECTOR_PUSH(model->loaded) = loaded;
    if (kind_of(&loaded) == NEWS_REFUSAL)
        wd_refuse(builder, "%.*s", (int)loaded.count - 1, loaded.items);
    if (kind_of(&loaded) == NEWS_BUILD_ENDED) {
        explain_difference(builder, "calls of wd_load");
        builder_escape(builder);
    }
    if (size)
        *size = loaded.count - 1;
    return loaded.items;
}

const void *builder_load_named(wd_builder *builder, wd_loader *loader, const char *name, size_t *size) {
    return load_and_share(builder, (struct load){loader, name, true}, size);
}

static bool is_text_parameter(const struct model *model, const void *argument) {
    for (size_t i = model->texts.count; i-- > 0;)
        if (model->texts.items[i] == argument)
            return true;
    return false;
}

const void *wd_load(wd_builder *builder, wd_loader *loader, const void *argument, size_t *size) {
    const bool is_named = builder->request->cache && is_text_parameter(builder->model, argument);
    return load_and_share(builder, (struct load){loader, argument, is_named}, size);
}

bool builder_compare_ranks(wd_builder *builder, bool is_built) {
    if (!builder->request->share || builder->has_heard_end)
        return is_built;
    const struct likeness own = is_built ? likeness_of(builder->model) : (struct likeness){0};
    bytes news = {0};
    if (builder->request->loads) {
        bytes_append(&news, &own, is_built ? sizeof own : 0);
        bytes_append_char(&news, NEWS_BUILD_ENDED);
    }
    const char *difference = NULL;
    share_news(builder, &news, builder->model->inputs.count);
    while (!builder->has_heard_end) {
        difference = "calls of wd_load";
        bytes_free(&news);
        share_news(builder, &news, builder->model->inputs.count);
    }
    if (!difference && news.count > sizeof own) {
        struct likeness first;
        memcpy(&first, news.items, sizeof first);
        difference = likeness_difference(&first, &own);
    }
    bytes_free(&news);
    if (is_built && difference)
        explain_difference(builder, difference);
    return is_built && !difference;
}
