#include "backends/cpu/cores.h"

#include <dirent.h>
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "backends/support/numbers.h"
#include "backends/support/text.h"

static void add_threads(cpu_set_t *cores)
{
    DIR *threads = opendir("/proc/self/task");
    cpu_set_t own;
    for (const struct dirent *thread; threads && (thread = readdir(threads));)
        if (sched_getaffinity((pid_t)strtol(thread->d_name, NULL, 10), sizeof own, &own) == 0)
            CPU_OR(cores, cores, &own);
    if (threads)
        closedir(threads);
}

/* Python's packages bring their own copies, under names such as libgomp-a34b3233.so.1. */
static int find_openmp(struct dl_phdr_info *object, size_t size, void *out_path)
{
    (void)size;
    const char *name = basename(object->dlpi_name);
    if (strncmp(name, "libgomp", 7) != 0 && strncmp(name, "libomp", 6) != 0 &&
        strncmp(name, "libiomp", 7) != 0)
        return 0;
    return snprintf(out_path, PATH_MAX, "%s", object->dlpi_name);
}

/* The places are made of what the process was allowed before anything was bound. */
static void add_openmp_places(cpu_set_t *cores)
{
    char path[PATH_MAX];
    bool binds = getenv("OMP_PROC_BIND") || getenv("OMP_PLACES") || getenv("GOMP_CPU_AFFINITY") ||
                 getenv("KMP_AFFINITY");
    void *openmp =
        binds && dl_iterate_phdr(find_openmp, path) ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!openmp)
        return;
    int (*count_places)(void) = dlsym(openmp, "omp_get_num_places");
    int (*count_cores)(int) = dlsym(openmp, "omp_get_place_num_procs");
    void (*list_cores)(int, int *) = dlsym(openmp, "omp_get_place_proc_ids");
    for (int place = 0; count_places && count_cores && list_cores && place < count_places();
         place++) {
        int count = count_cores(place), listed[CPU_SETSIZE];
        if (count > CPU_SETSIZE)
            continue;
        list_cores(place, listed);
        for (int i = 0; i < count; i++)
            CPU_SET(listed[i], cores);
    }
    dlclose(openmp);
}

void cores_allowed(cpu_set_t *out_cores)
{
    CPU_ZERO(out_cores);
    sched_getaffinity(0, sizeof *out_cores, out_cores);
    add_threads(out_cores);
    add_openmp_places(out_cores);
}

/* The file's number at this place; 0 or less for none, as in "max". */
static long long read_number(const char *folder, const char *name, int place)
{
    char path[PATH_MAX], words[2][32] = {""};
    SET_TEXT(path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    int count = fscanf(file, "%31s %31s", words[0], words[1]);
    fclose(file);
    return place < count ? strtoll(words[place], NULL, 10) : 0;
}

/* The tightest of a group and those above it. A container sees only some of those folders. */
static uint64_t quota_of(const char *group, bool is_unified)
{
    const char *root = is_unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu";
    char folder[PATH_MAX];
    uint64_t cores = UINT64_MAX;
    SET_TEXT(folder, "%s%s", root, group);
    for (; strlen(folder) >= strlen(root); *strrchr(folder, '/') = '\0') {
        long long time = read_number(folder, is_unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
        long long period =
            read_number(folder, is_unified ? "cpu.max" : "cpu.cfs_period_us", is_unified);
        if (time > 0 && period > 0)
            cores = min_u64(cores, max_u64((uint64_t)(time / period), 1));
    }
    return cores;
}

/* A line is ID:CONTROLLERS:GROUP, and names no controller in version 2. */
uint64_t cores_in_quota(void)
{
    FILE *file = fopen("/proc/self/cgroup", "re");
    uint64_t cores = UINT64_MAX;
    char line[PATH_MAX], listed[PATH_MAX];
    while (file && fgets(line, sizeof line, file)) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":"), *group = strsep(&rest, "\n");
        if (!group)
            continue;
        SET_TEXT(listed, ",%s,", controllers);
        if (!controllers[0] || strstr(listed, ",cpu,"))
            cores = min_u64(cores, quota_of(group, !controllers[0]));
    }
    if (file)
        fclose(file);
    return cores;
}

void cores_run(size_t most, void *(*work)(void *state), void *state)
{
    pthread_t threads[32];
    pthread_attr_t attributes;
    cpu_set_t cores;
    size_t started = 0;
    cores_allowed(&cores);
    size_t wanted = min_u64(min_u64((size_t)CPU_COUNT(&cores), cores_in_quota()),
                            min_u64(most, COUNT_OF(threads)));
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 8 * MIB);
    pthread_attr_setaffinity_np(&attributes, sizeof cores, &cores);
    while (wanted > 1 && started < wanted &&
           pthread_create(&threads[started], &attributes, work, state) == 0)
        started++;
    pthread_attr_destroy(&attributes);
    if (started == 0)
        work(state);
    while (started > 0)
        pthread_join(threads[--started], NULL);
}
