/* What each peer of `ktune bench` runs beside a task. */
#pragma once

#include "tuner/commands/task_list.h"
#include "tuner/measure/duel.h"

#define LIBRARIES "cublas,cublaslt,cudnn,clblast,openblas,onednn"
#define PEERS "cublas, cublaslt, cudnn, clblast, openblas, onednn, copy, untuned and oracle"

/* The oracle's config is left for the caller to find. */
ktune_status peer_find(const task_list *task_list, const task *task, const char *peer,
                       const target **out_target, rival *out_rival);
