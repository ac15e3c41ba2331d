/* A set of points is cut in two across the axis where that severs the fewest wires, and so are its halves, until there
 * is a tile for each rank. A cut may have a step in it, so that tiles are equally large for any number of ranks. */
#include "partition/tiles.h"

#include "model/couplings.h"
#include "model/lattice.h"
#include "partition/simple.h"
#include "partition/workload.h"

#include <assert.h>
#include <math.h>

/* A lattice is large if it has one in so many of the model's atomics. Smaller ones are better dealt whole. */
enum { MOST_LARGE_LATTICES = 16 };
/* Of the atomics, for the large lattices together. */
static const double LEAST_SHARE = 0.9;
/* A cut across a later axis leaves longer ranges of places, which are quicker to look up. So another axis must be this
 * much better. */
static const double CLEARLY_BETTER = 0.9;

/* An axis whose coordinate is an element's index divided by `stride`, modulo `size`. */
struct axis {
    uint32_t size, stride;
    double crossings;
};

/* Elements in a row, which differ only along the first axis that may be cut and those before it. */
struct row {
    uint32_t first, end, rank;
};

typedef VECTOR(struct row) row_list;

struct tiling {
    struct axis axes[WD_MAX_GRID_DIMENSIONS]; /* those that may be cut */
    uint32_t axis_count;
    bool is_wrapped;
    row_list finished;
};

static uint32_t coordinate_of(const struct axis *axis, uint32_t element) {
    return element / axis->stride % axis->size;
}

/* The coordinates from `first` to before `end`. */
struct extent {
    const struct axis *axis;
    uint32_t first, end;
};

static struct extent extent_along(const struct axis *axis, const row_list *rows) {
    struct extent extent = {axis, UINT32_MAX, 0};
    for (size_t i = 0; i < rows->count; i++) {
        extent.first = MIN(extent.first, coordinate_of(axis, rows->items[i].first));
        extent.end = MAX(extent.end, coordinate_of(axis, rows->items[i].end - 1) + 1);
    }
    return extent;
}

static struct extent choose_extent(const struct tiling *tiling, const row_list *rows) {
    struct extent best = extent_along(&tiling->axes[tiling->axis_count - 1], rows);
    double least_severed = INFINITY;
    for (uint32_t d = tiling->axis_count; d-- > 0;) {
        const struct extent extent = extent_along(&tiling->axes[d], rows);
        const uint32_t length = extent.end - extent.first;
        /* A ring must be cut in two places. */
        const double faces = tiling->is_wrapped && length == extent.axis->size ? 2 : 1;
        const double severed = faces * extent.axis->crossings / length;
        if (length > 1 && severed < CLEARLY_BETTER * least_severed) {
            least_severed = severed;
            best = extent;
        }
    }
    return best;
}

/* Where the elements of a row whose coordinates are less than `plane` end. */
static uint32_t end_before_plane(const struct axis *axis, struct row row, uint32_t plane) {
    const uint32_t first = coordinate_of(axis, row.first);
    if (plane <= first)
        return row.first;
    return MIN(row.end, (row.first / axis->stride + (plane - first)) * axis->stride);
}

static uint64_t count_before_plane(const struct axis *axis, const row_list *rows, uint32_t plane) {
    uint64_t count = 0;
    for (size_t i = 0; i < rows->count; i++)
        count += end_before_plane(axis, rows->items[i], plane) - rows->items[i].first;
    return count;
}

/* The last plane that has no more than so many elements before it. */
static uint32_t find_plane(struct extent extent, const row_list *rows, uint64_t wanted) {
    while (extent.end - extent.first > 1) {
        const uint32_t middle = extent.first + (extent.end - extent.first) / 2;
        if (count_before_plane(extent.axis, rows, middle) <= wanted)
            extent.first = middle;
        else
            extent.end = middle;
    }
    return extent.first;
}

/* Some of a lattice's elements, and the ranks that are to share them. */
struct region {
    row_list rows;
    uint64_t elements;
    uint32_t first_rank, ranks;
};

static void add_row(struct region *region, uint32_t first, uint32_t end) {
    if (first < end)
        VECTOR_PUSH(region->rows) = (struct row){first, end, region->first_rank};
    region->elements += end - first;
}

/* The lower half gets all that lies before a plane, and as much of that plane as it still lacks. */
static void bisect(const struct tiling *tiling, const struct region *whole, struct region *lower,
                   struct region *upper) {
    *lower = (struct region){.first_rank = whole->first_rank, .ranks = whole->ranks / 2};
    *upper = (struct region){.first_rank = whole->first_rank + lower->ranks, .ranks = whole->ranks - lower->ranks};
    const uint64_t wanted = (whole->elements * lower->ranks + whole->ranks - 1) / whole->ranks;
    const struct extent extent = choose_extent(tiling, &whole->rows);
    const uint32_t plane = find_plane(extent, &whole->rows, wanted);
    uint64_t lacking = wanted - count_before_plane(extent.axis, &whole->rows, plane);
    for (size_t i = 0; i < whole->rows.count; i++) {
        const struct row row = whole->rows.items[i];
        const uint32_t before = end_before_plane(extent.axis, row, plane);
        const uint32_t taken = (uint32_t)MIN(lacking, end_before_plane(extent.axis, row, plane + 1) - before);
        lacking -= taken;
        add_row(lower, row.first, before + taken);
        add_row(upper, before + taken, row.end);
    }
    assert(lower->elements == wanted && "the plane holds what the lower half lacks");
}

/* Takes over the region's rows. */
static void cut_into_tiles(struct tiling *tiling, struct region whole) {
    VECTOR(struct region) uncut = {0};
    VECTOR_PUSH(uncut) = whole;
    while (uncut.count > 0) {
        const struct region region = uncut.items[--uncut.count];
        if (region.ranks > 1 && region.elements > 1) {
            VECTOR_RESERVE(uncut, uncut.count + 2);
            bisect(tiling, &region, &uncut.items[uncut.count], &uncut.items[uncut.count + 1]);
            uncut.count += 2;
        } else {
            for (size_t i = 0; i < region.rows.count; i++)
                VECTOR_PUSH(tiling->finished) = region.rows.items[i];
        }
        free(region.rows.items);
    }
    free(uncut.items);
}

/* The work is that of the rows, so leading axes that are far shorter than a tile's side join the rows uncut. */
static struct tiling tiling_new(const struct lattice *lattice, uint32_t ranks) {
    struct tiling tiling = {.is_wrapped = lattice->is_wrapped};
    uint32_t stride = 1;
    for (uint32_t d = 0; d < lattice->dimensions; d++) {
        const struct lattice_axis *axis = &lattice->axes[d];
        const uint32_t later_axes = lattice->dimensions - d - 1;
        const double tile_side = pow((double)lattice->points / stride / ranks, 1.0 / (later_axes + 1));
        if (tiling.axis_count > 0 || later_axes == 0 || axis->size > MAX(tile_side / 4, 1))
            tiling.axes[tiling.axis_count++] = (struct axis){axis->size, stride, axis->crossings};
        stride *= axis->size;
    }
    return tiling;
}

static int compare_rows(const void *left, const void *right) {
    return COMPARE(((const struct row *)left)->first, ((const struct row *)right)->first);
}

struct placed_lattice {
    const struct lattice *lattice;
    uint32_t first_place;
};

static void deal_lattice(struct placed_lattice placed, uint32_t ranks, range_list *ranges) {
    struct tiling tiling = tiling_new(placed.lattice, ranks);
    struct region whole = {.ranks = ranks};
    const uint32_t row_length = tiling.axes[0].stride * tiling.axes[0].size;
    for (uint32_t first = 0; first < placed.lattice->points; first += row_length)
        add_row(&whole, first, first + row_length);
    cut_into_tiles(&tiling, whole);
    sort_items(tiling.finished.items, tiling.finished.count, sizeof(struct row), compare_rows);
    for (size_t i = 0; i < tiling.finished.count; i++)
        ranges_append(ranges, placed.first_place + tiling.finished.items[i].first, tiling.finished.items[i].rank);
    free(tiling.finished.items);
}

struct large_lattices {
    struct placed_lattice items[MOST_LARGE_LATTICES]; /* in order of places */
    size_t count;
    uint32_t points;
};

/* Each spans at least one of some evenly spaced places, so no search is needed. */
static struct large_lattices find_large_lattices(const struct model *model) {
    const uint64_t atomics = model->root->atomics;
    struct cursor cursor = cursor_new(model);
    struct large_lattices found = {0};
    for (uint64_t i = 0, seen_until = 0; i < MOST_LARGE_LATTICES && atomics > 0; i++) {
        const uint32_t place = (uint32_t)(i * atomics / MOST_LARGE_LATTICES);
        const struct frame *parent = cursor_seek(&cursor, place);
        const struct lattice *lattice = component_lattice(parent->coupled, parent->child.component);
        if (place < seen_until || !lattice || (uint64_t)lattice->points * MOST_LARGE_LATTICES < atomics ||
            parent->group.coupled)
            continue;
        const uint32_t first_place = place - parent->child.element;
        found.items[found.count++] = (struct placed_lattice){lattice, first_place};
        found.points += lattice->points;
        seen_until = first_place + lattice->points;
    }
    cursor_free(&cursor);
    return found;
}

bool model_suits_tiles(const struct model *model) {
    const struct large_lattices lattices = find_large_lattices(model);
    return lattices.count > 0 && lattices.points >= LEAST_SHARE * model->root->atomics && !model_has_load_hints(model);
}

range_list partition_tiles(const struct model *model, uint32_t ranks) {
    const struct large_lattices lattices = find_large_lattices(model);
    struct cursor cursor = cursor_new(model);
    range_list ranges = {0};
    ranges_append(&ranges, 0, 0);
    uint32_t dealt = 0;
    for (const struct placed_lattice *placed = lattices.items; placed < lattices.items + lattices.count; placed++) {
        partition_deal_gap(model, &cursor, (struct place_span){dealt, placed->first_place}, ranks, &ranges);
        deal_lattice(*placed, ranks, &ranges);
        dealt = placed->first_place + placed->lattice->points;
    }
    partition_deal_gap(model, &cursor, (struct place_span){dealt, model->root->atomics}, ranks, &ranges);
    cursor_free(&cursor);
    return ranges;
}
