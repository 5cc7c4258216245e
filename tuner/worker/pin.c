#include "tuner/worker/pin.h"

#include <hwloc.h>

#include "backends/support/text.h"

static void bind_near(hwloc_topology_t topology, hwloc_obj_t slot)
{
    hwloc_bitmap_t cores = hwloc_bitmap_alloc();
    if (cores && hwloc_get_cpubind(topology, cores, HWLOC_CPUBIND_PROCESS) == 0) {
        hwloc_bitmap_and(cores, cores, hwloc_get_non_io_ancestor_obj(topology, slot)->cpuset);
        if (!hwloc_bitmap_iszero(cores))
            hwloc_set_cpubind(topology, cores, HWLOC_CPUBIND_PROCESS);
    }
    hwloc_bitmap_free(cores);
}

void pin_near(const target *target)
{
    hwloc_topology_t topology;
    char address[MAX_NAME];
    if (!target->is_gpu || !target->pci_address[0] || hwloc_topology_init(&topology) != 0)
        return;
    SET_TEXT(address, "%s.0", target->pci_address);
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
    hwloc_obj_t slot = hwloc_topology_load(topology) == 0
                           ? hwloc_get_pcidev_by_busidstring(topology, address)
                           : NULL;
    if (slot)
        bind_near(topology, slot);
    hwloc_topology_destroy(topology);
}
