/* Creates QPs, with the options that mlx5 needs. */
#ifndef WV_VERBS_MLX5_H
#define WV_VERBS_MLX5_H

#include "compat/util/base.h"

#include <infiniband/verbs.h>

/* Replaces ibv_create_qp on every device. On mlx5 it turns scatter-to-CQE off. */
struct ibv_qp *verbs_create_device_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *wanted);

#endif
