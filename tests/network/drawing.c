#include "support/program.h"

#include <string.h>

ProgramSuite(network_drawing);

Test(network_drawing, a_fat_tree_is_a_root_and_one_pod) {
    cr_assert_eq(run_program(1, "describe network --set topology=fat-tree:8 --dot tree.dot").status, 0);
    const char *dot = file_read("tree.dot");
    cr_assert(strstr(dot, "pod0 ... pod7 (8 alike)") && strstr(dot, "224 wires"), "%s", dot);
    cr_assert(strstr(dot, "cluster1") && !strstr(dot, "cluster2"), "%s", dot);
}
