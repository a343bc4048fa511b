/* Probing the host's RDMA devices, to tell the user why one is not used. */
#ifndef WV_CORE_OBJECTS_PROBE_H
#define WV_CORE_OBJECTS_PROBE_H

/* These functions must not be called under the control lock. */

struct wv_probe_text {
	char text[400];
};

/* Returns which device is not used, why, and the fix. The text is empty if all is well. */
struct wv_probe_text wv_probe_problem(void);

/* Logs why an RDMA device is not used, once per process, when the software device is opened. */
void wv_probe_warn_once(void);

#endif
