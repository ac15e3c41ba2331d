/* Links as parameters name them: by their two nodes, in lists such as "0:16,16:24". The reader's path starts a refusal.
 */
#pragma once

#include "network/fabric.h"

struct link_ends {
    uint32_t from, to;
};

/* A wd_scratch copy of the list, for link_list_next to cut up. */
char *link_list_open(const wd_reader *input, const char *list);
/* NULL after the last item. */
char *link_list_next(char **rest);
/* These refuse unless a link joins the nodes. The second cuts its text at the colon. */
struct link_ends link_ends_find(const wd_reader *input, const struct fabric *fabric, const char *from, const char *to);
struct link_ends link_ends_parse(const wd_reader *input, const struct fabric *fabric, char *text);
