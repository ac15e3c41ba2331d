#include "options/values.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>

bool read_count(struct job *job, const char *option, const char *text, uint64_t least, uint64_t *value) {
    if (!text)
        return true;
    char *end = NULL;
    errno = 0;
    *value = strtoull(text, &end, 10);
    int64_t written_otherwise = 0;
    const bool is_plain = isdigit((unsigned char)text[0]) && *end == '\0' && errno == 0;
    const char *problem = is_plain ? NULL : integer_parse(text, &written_otherwise);
    if (problem)
        return job_fail(job, STATUS_BAD_INPUT, "%s: \"%s\" %s", option, text, problem);
    *value = is_plain ? *value : (uint64_t)written_otherwise;
    return (written_otherwise >= 0 && *value >= least) ||
           job_fail(job, STATUS_BAD_INPUT, "%s: %s is below the least value, %llu", option, text,
                    (unsigned long long)least);
}

bool read_size(struct job *job, const char *option, const char *text, size_t *value) {
    static const char prefixes[] = "KMGT";
    if (!text)
        return true;
    char *rest = NULL;
    double size = strtod(text, &rest);
    rest += strspn(rest, " ");
    const char *prefix = *rest ? strchr(prefixes, toupper((unsigned char)*rest)) : NULL;
    if (prefix) {
        size = ldexp(size, 10 * (int)(prefix - prefixes + 1));
        rest += 1 + (rest[1] == 'i');
    }
    if (!(size >= 1 && size < 0x1p62) || (*rest != '\0' && strcasecmp(rest, "B") != 0))
        return job_fail(job, STATUS_BAD_INPUT, "%s: \"%s\" is not a size such as 256M or 4G", option, text);
    *value = (size_t)size;
    return true;
}

/* Not positive if it is no wall time. */
static double parse_wall_time(const char *text) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}};
    char *rest = NULL;
    double value = strtod(text, &rest);
    for (int colons = 0; *rest == ':' && colons < 2; colons++)
        value = 60 * value + strtod(rest + 1, &rest);
    for (size_t i = 0; i < LENGTH(units); i++)
        if (strcmp(rest + strspn(rest, " "), units[i].name) == 0 && (i == 0 || !strchr(text, ':')))
            return value * units[i].seconds;
    return 0;
}

bool read_wall_time(struct job *job, const char *option, const char *text, double *value) {
    if (!text)
        return true;
    *value = parse_wall_time(text);
    return *value > 0 ||
           job_fail(job, STATUS_BAD_INPUT, "%s: \"%s\" is not a wall time such as 90s, 15m or 1:30:00", option, text);
}

bool read_paper_ranks(struct job *job, const char *text, uint32_t *value) {
    enum { MOST_RANKS = 1 << 20 };
    uint64_t count = *value;
    if (!read_count(job, "--ranks", text, 1, &count))
        return false;
    *value = (uint32_t)count;
    return count <= MOST_RANKS || job_fail(job, STATUS_BAD_INPUT, "--ranks: the limit is %d", MOST_RANKS);
}

struct placement_config read_placement(const char *method, const char *profile_path) {
    static const char *const names[PLACE_BY_FILE] = {"auto", "profile", "block", "scatter"};
    struct placement_config placement = {PLACE_AUTO, .profile_path = profile_path};
    while (method && placement.method < PLACE_BY_FILE && strcmp(method, names[placement.method]) != 0)
        placement.method++;
    if (placement.method == PLACE_BY_FILE)
        placement.file = method;
    return placement;
}
