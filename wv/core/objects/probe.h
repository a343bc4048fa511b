/* RDMA devices that the host has, whether or not they can be used. */
#ifndef WV_CORE_OBJECTS_PROBE_H
#define WV_CORE_OBJECTS_PROBE_H

/* None of these is for use under the control lock. */

struct wv_probe_text {
	char text[400];
};

/* Which device does not serve, why, and the fix. Empty if all is well. */
struct wv_probe_text wv_probe_problem(void);

/* Before software stands in: logs, once in a process, why a device does not serve. */
void wv_probe_warn_once(void);

#endif
