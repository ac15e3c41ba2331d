/* TCN (Bai et al. 2016) as discipline=tcn: a queue marks the packets that have waited too long. */
#include <network/extend.h>

struct parameters {
    wd_time tcn_wait;
};

static enum verdict depart(const struct queue_view *queue, const struct frame *frame) {
    const struct parameters *parameters = queue->parameters;
    return queue->waited > parameters->tcn_wait ? VERDICT_MARK : VERDICT_PASS;
}

static const wd_field fields[] = {{WD_FIELD(struct parameters, tcn_wait, WD_TIME), "10us", "a longer wait is marked"},
                                  {0}};

static const struct queue_discipline tcn = {
    .about = {"tcn", fields, sizeof(struct parameters), WD_NAMES("ecn_min=never", "ecn_max=never")},
    .depart = depart,
};

int main(int argc, char **argv) {
    return network_main(argc, argv, &(struct network_extensions){.discipline = QUEUE_DISCIPLINES(&tcn)});
}
