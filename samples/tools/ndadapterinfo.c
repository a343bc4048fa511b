/* ndadapterinfo: what an adapter says of itself, under the names of ND2_ADAPTER_INFO. */
#include "common/adapter.h"
#include "common/report.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const struct tool_info tool = {
	.name = "ndadapterinfo",
	.purpose = "Prints the limits and flags of the adapter that serves HOST.",
};

static void show_number(const char *name, uint64_t value)
{
	report_line("%s: %" PRIu64, name, value);
	report_field(name, json_integer((json_int_t)value));
}

/* As text in JSON too, where a number has only 53 exact bits. */
static void show_id(uint64_t id)
{
	char text[sizeof("0x0123456789abcdef")];

	snprintf(text, sizeof(text), "0x%08" PRIx64, id);
	report_line("AdapterId: %s", text);
	report_field("AdapterId", json_string(text));
}

static const char *name_of_flag(ULONG flag)
{
#define NAME(known) \
	case known: \
		return #known
	switch (flag) {
		NAME(ND_ADAPTER_FLAG_IN_ORDER_DMA_SUPPORTED);
		NAME(ND_ADAPTER_FLAG_CQ_INTERRUPT_MODERATION_SUPPORTED);
		NAME(ND_ADAPTER_FLAG_MULTI_ENGINE_SUPPORTED);
		NAME(ND_ADAPTER_FLAG_CQ_RESIZE_SUPPORTED);
		NAME(ND_ADAPTER_FLAG_LOOPBACK_CONNECTIONS_SUPPORTED);
	default:
		return NULL;
	}
}

static void show_flags(ULONG flags)
{
	json_t *names = json_array();

	report_line("AdapterFlags:");
	for (ULONG flag = 1; flag; flag <<= 1) {
		char number[sizeof("12345678")];
		const char *name = name_of_flag(flag) ? name_of_flag(flag) : number;

		if (!(flags & flag))
			continue;
		snprintf(number, sizeof(number), "%08x", flag);
		report_line("\t\t%s", name);
		json_array_append_new(names, json_string(name));
	}
	report_field("AdapterFlags", names);
}

int main(int argc, char **argv)
{
	const struct options options = options_parse(&tool, argc, argv);

	report_open(&options);

	struct adapter adapter = adapter_open(&options.address);
#define SHOW(field) show_number(#field, adapter.limits.field)
	SHOW(InfoVersion);
	SHOW(VendorId);
	SHOW(DeviceId);
	show_id(adapter.limits.AdapterId);
	SHOW(MaxRegistrationSize);
	SHOW(MaxWindowSize);
	SHOW(MaxInitiatorSge);
	SHOW(MaxReceiveSge);
	SHOW(MaxReadSge);
	SHOW(MaxTransferLength);
	SHOW(MaxInlineDataSize);
	SHOW(MaxInboundReadLimit);
	SHOW(MaxOutboundReadLimit);
	SHOW(MaxReceiveQueueDepth);
	SHOW(MaxInitiatorQueueDepth);
	SHOW(MaxSharedReceiveQueueDepth);
	SHOW(MaxCompletionQueueDepth);
	SHOW(InlineRequestThreshold);
	SHOW(LargeRequestThreshold);
	SHOW(MaxCallerData);
	SHOW(MaxCalleeData);
	show_flags(adapter.limits.AdapterFlags);
	adapter_close(&adapter);
	report_close(NULL, ND_SUCCESS);
	return EXIT_SUCCESS;
}
