/* The three APIs behind one table, for tests that hold for all. No call asserts anything. */
#ifndef TESTS_SUPPORT_API_H
#define TESTS_SUPPORT_API_H

#include "system.h"

#define API_COUNT 3
#define API_DATA_SIZE 8

/* An adapter, or a provider with its device and PD, and one registered buffer. */
struct site {
	const struct api *api;
	union address address;
	uint8_t *buffer;
	size_t size;

	IUnknown *adapter; /* or provider */
	IUnknown *device;
	IUnknown *memory; /* a region, or a PD */
	HANDLE file;
	uintptr_t local_key;
	UINT32 remote_key; /* 0 in v1, where only a window has one */
	UINT8 port;
};

/* One end of a connection. */
struct end {
	struct site *site;
	IUnknown *cq;
	IUnknown *connector;
	IUnknown *qp;
	IUnknown *window;
};

struct remote {
	uint64_t address;
	UINT32 key;
};

struct request {
	ND_RESULT result; /* in WinVerbs too, a flush is ND_CANCELED */
	ND2_REQUEST_TYPE type;
	uint8_t *start;
	uint32_t size;
	struct remote remote; /* of a Read or a Write; a Bind fills it in */
	bool is_silent;	      /* a Send or a Write that gives no result if it succeeds */
};

/* A call that takes an OVERLAPPED returns ND_PENDING if that is to be completed, or has been. */
struct api {
	const char *name;
	HRESULT connect_timed_out;
	HRESULT accept_timed_out;
	HRESULT could_not_establish;
	HRESULT reply_withdrawn;

	HRESULT (*open)(struct site *site);
	HRESULT (*register_buffer)(struct site *site);
	/* Stores the port that it got. */
	HRESULT (*listen)(struct site *site, union address *local, IUnknown **listener);

	HRESULT (*make_cq)(struct end *end, uint32_t depth);
	HRESULT (*make_connector)(struct end *end);
	HRESULT (*make_qp)(struct end *end, uint32_t depth);
	HRESULT (*make_window)(struct end *end);

	/* `data` has API_DATA_SIZE bytes. */
	HRESULT(*connect)
	(struct end *end, const union address *to, const void *data, OVERLAPPED *ov);
	HRESULT (*get_request)(struct end *end, IUnknown *listener, OVERLAPPED *ov);
	HRESULT (*accept)(struct end *end, OVERLAPPED *ov);
	HRESULT (*complete)(struct end *end, OVERLAPPED *ov);
	HRESULT (*reject)(struct end *end, const void *data);
	HRESULT (*peer_data)(struct end *end, void *data);
	HRESULT (*watch)(struct end *end, OVERLAPPED *ov);
	HRESULT (*disconnect)(struct end *end, OVERLAPPED *ov);

	/* Invalidate is not in WinVerbs. */
	HRESULT (*post)(struct end *end, struct request *request);
	HRESULT (*flush)(struct end *end);
	HRESULT (*notify)(struct end *end, OVERLAPPED *ov);
	/* NULL if none has ended. */
	struct request *(*poll)(struct end *end);
};

extern const struct api api_v1;
extern const struct api api_v2;
extern const struct api api_winverbs;
extern const struct api *const apis[API_COUNT];

/* More than any device allows, which is lowered (CM-39). */
#define API_READS 100000

/* With the first four fields filled in. Close it also after a failure. */
HRESULT site_open(struct site *site);
void site_close(struct site *site);

/* Makes what it lacks, but for a window. */
HRESULT end_open(struct end *end, uint32_t depth);
void end_close(struct end *end);

/* Of any object that takes overlapped requests. */
void api_cancel(IUnknown *object);

HRESULT api_begun(HRESULT returned);

#endif
