/* The state of the part TcpSender: a sender with a port of its own, whose packets the Link after it then carries. */
#pragma once

#include "network/tcp/sender.h"

struct lone_sender {
    struct sender sender; /* until it opens, its timeout is the start */
    wd_time busy_until;   /* when the port will have sent all that it was given */
};
