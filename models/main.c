#include "builtin.h"

int main(int argc, char **argv) {
    return wd_main(argc, argv, builtin_models);
}
