#pragma once

#include <stddef.h>
#include <stdint.h>

/* One rank's share of the memory that this node and its cgroup have free. */
size_t default_memory_budget(uint32_t node_ranks);
/* The least memory limit of the cgroups that `membership` lists, which are mounted under `mount`. */
size_t cgroup_memory_limit(const char *membership, const char *mount);
size_t peak_resident_bytes(void);
