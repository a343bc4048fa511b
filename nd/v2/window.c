/* IND2MemoryWindow. Bind and Invalidate are methods of the QP, in qp.c. */
#include "nd/v2/v2.h"

COM_DEFINE_IUNKNOWN(window, IND2MemoryWindow)

static UINT32 window_GetRemoteToken(IND2MemoryWindow *iface)
{
	return htonl(((struct nd2_window *)iface)->core.key);
}

static const IND2MemoryWindowVtbl window_vtbl = {
	COM_IUNKNOWN_SLOTS(window),
	.GetRemoteToken = window_GetRemoteToken,
};

static void window_destroy(struct com_object *com)
{
	struct nd2_window *window = (struct nd2_window *)com;

	wv_window_destroy(&window->core, window->base.pd);
	nd2_object_destroy(com);
}

const struct com_class nd2_window_class = {
	.vtbl = &window_vtbl,
	.name = "IND2MemoryWindow",
	.iid = &IID_IND2MemoryWindow,
	.size = sizeof(struct nd2_window),
	.destroy = window_destroy,
};

HRESULT nd2_window_create(const struct nd2_create_args *create)
{
	struct nd2_object *object;
	const HRESULT status = nd2_object_create(&nd2_window_class, create, &object);

	return status == ND_SUCCESS ? com_object_publish(object, create->out, status) : status;
}
