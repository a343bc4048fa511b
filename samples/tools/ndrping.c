/*
 * ndrping: the rate and bandwidth of Write or Read. The server opens a window and tells the client
 * where it is. The client keeps its queue full, and ends with an empty message.
 */
#include "common/payload.h"
#include "common/session.h"
#include "common/timing.h"

#include <stdlib.h>
#include <sys/param.h>

/* Microsoft's server sends its whole buffer, of this size, to say where its window is. */
#define STANDARD_BUFFER_SIZE (SCHEDULE_STANDARD_SIZE + 40)

static const struct tool_info tool = {
	.name = "ndrping",
	.purpose = "Measures the rate and bandwidth of NetworkDirect's Write, or with -r of Read.",
	.groups = OPTIONS_NETWORK | OPTIONS_SCHEDULE | OPTIONS_QUEUE | OPTIONS_READ,
	.port = 54326,
	.iteration_cap = 500000,
};

static void stream_round(struct session *session, const struct grant *grant,
			 const struct round *round, uint32_t depth)
{
	const ND2_REQUEST_TYPE type =
		session->options->reads ? Nd2RequestTypeRead : Nd2RequestTypeWrite;
	uint32_t posted = 0;

	for (uint32_t finished = 0; finished < round->count; finished++) {
		for (; posted < round->count && posted - finished < depth; posted++)
			session_access(session, type, timing_stamp(round, posted), round->size,
				       grant);
		timing_sample_stamp(session_next_success(session)->RequestContext);
	}
}

/* Writes each message, and reads it back. */
static void verify_round(struct session *session, const struct grant *grant,
			 const struct round *round)
{
	static uint64_t messages;

	for (uint32_t i = 0; i < round->count; i++, messages++) {
		payload_fill(session->buffer, round->size, messages);
		session_access(session, Nd2RequestTypeWrite, timing_stamp(round, i), round->size,
			       grant);
		timing_sample_stamp(session_next_success(session)->RequestContext);
		memset(session->buffer, 0, round->size);
		session_access(session, Nd2RequestTypeRead, NULL, round->size, grant);
		session_next_success(session);
		payload_check(session->buffer, round->size, messages);
	}
}

static void run_client(struct session *session, uint32_t buffer_size)
{
	const struct options *options = session->options;
	const ND2_ADAPTER_INFO *limits = &session->adapter.limits;
	uint32_t depth = MIN(options->queue_depth, MIN(limits->MaxInitiatorQueueDepth,
						       limits->MaxCompletionQueueDepth - 1));
	struct round round;

	if (options->reads || options->schedule.verify)
		session->outbound_reads = MIN(depth, limits->MaxOutboundReadLimit);
	session_prepare(session, 1, depth, buffer_size);
	session_receive(session, session->buffer, buffer_size);
	session_connect(session, options->schedule.verify || buffer_size > STANDARD_BUFFER_SIZE);

	const struct grant grant = session_take_grant(session_next_success(session));
	if (options->reads)
		depth = MIN(depth, MAX(grant.read_limit, 1));
	for (uint32_t i = 0; schedule_round(&options->schedule, i, &round); i++) {
		timing_begin_round(&round);
		if (options->schedule.verify)
			verify_round(session, &grant, &round);
		else
			stream_round(session, &grant, &round, depth);
		if (i)
			timing_end_round(&round, 1);
	}
	session_send(session, NULL, session->buffer, 0);
}

static void run_server(struct session *session, uint32_t buffer_size)
{
	session->inbound_reads = session->adapter.limits.MaxInboundReadLimit;
	session_prepare(session, 1, 2, (size_t)buffer_size + GRANT_SIZE);
	session_receive(session, session->buffer + buffer_size, GRANT_SIZE);
	session_accept(session, 0);
	session_grant(session);
	while (session_next_success(session)->RequestType != Nd2RequestTypeReceive)
		continue;
}

int main(int argc, char **argv)
{
	struct options options = options_parse(&tool, argc, argv);
	struct session session;

	session_open(&session, &options);

	const uint32_t buffer_size =
		MAX(schedule_largest_size(&options.schedule), STANDARD_BUFFER_SIZE);
	if (options.is_server)
		run_server(&session, buffer_size);
	else
		run_client(&session, buffer_size);
	session_close(&session);
	return EXIT_SUCCESS;
}
