/*
 * Creates QPs, with scatter-to-CQE turned off on mlx5. By default mlx5 delivers a short message
 * inside its CQE, and the provider copies it to the receive's address with the processor, without
 * checking the lkey. That would write to deregistered memory, and crash on a GPU's memory. Only
 * mlx5dv_create_qp can turn it off.
 */
#include "wv/verbs/mlx5.h"

#include "compat/util/lock.h"
#include "wv/core/common/ranks.h"

#include <dlfcn.h>
#include <errno.h>
#include <infiniband/mlx5dv.h>

/* The provider need not be installed, so it is not linked. libibverbs loads it for its devices. */
static __typeof__(&mlx5dv_create_qp) find_create_qp(struct ibv_device *device)
{
	void *provider = dlopen("libmlx5.so.1", RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
	__typeof__(&mlx5dv_is_supported) is_supported;
	__typeof__(&mlx5dv_create_qp) create_qp;

	*(void **)&is_supported = dlsym(RTLD_DEFAULT, "mlx5dv_is_supported");
	*(void **)&create_qp = dlsym(RTLD_DEFAULT, "mlx5dv_create_qp");
	if (provider)
		dlclose(provider);
	/* The program's next dlerror must not report a name that was missed here. */
	dlerror();
	return is_supported && is_supported(device) ? create_qp : NULL;
}

struct ibv_qp *verbs_create_device_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *wanted)
{
	/* The loader's lock must not be taken under a lock of the library; see symbol_clash.c. */
	assert_may_lock(RANK_LIFECYCLE);

	const __typeof__(&mlx5dv_create_qp) create_qp = find_create_qp(pd->context->device);
	struct mlx5dv_qp_init_attr options = {
		.comp_mask = MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS,
		.create_flags = MLX5DV_QP_CREATE_DISABLE_SCATTER_TO_CQE,
	};
	struct ibv_qp_init_attr_ex attributes = {
		.qp_context = wanted->qp_context,
		.send_cq = wanted->send_cq,
		.recv_cq = wanted->recv_cq,
		.srq = wanted->srq,
		.cap = wanted->cap,
		.qp_type = wanted->qp_type,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = pd,
	};

	/* bnxt_re's provider refuses without setting errno. */
	errno = EINVAL;
	return create_qp ? create_qp(pd->context, &attributes, &options)
			 : ibv_create_qp(pd, wanted);
}
