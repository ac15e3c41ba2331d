/* What the first rank tells the others during a build: what each loader gave, and at last what model it has built. */
#include "model/builder.h"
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

/* The first rank gives its `news` and the inputs from that position on, and the others get them. */
static void share_news(wd_builder *builder, bytes *news, size_t known_inputs) {
    builder->request->share(builder->request->share_argument, news);
    builder->has_heard_end = kind_of(news) == NEWS_BUILD_ENDED;
    if (!builder->has_heard_end)
        builder_share_inputs(builder, known_inputs);
}

const void *wd_load(wd_builder *builder, wd_loader *loader, const void *argument, size_t *size) {
    const struct model_request *request = builder->request;
    struct model *model = builder->model;
    const size_t known_inputs = model->inputs.count;
    bytes loaded = {0};
    if (request->earlier_build && model->loaded.count < request->earlier_build->loaded.count)
        loaded = copy_of(&request->earlier_build->loaded.items[model->loaded.count]);
    else if (request->loads || !request->share)
        loaded = load_here(builder, loader, argument);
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
