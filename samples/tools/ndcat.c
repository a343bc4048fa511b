/* ndcat: shows the addresses that NetworkDirect serves and which of them programs find listed. */
#include "common/report.h"

#include <stdlib.h>

static const struct tool_info tool = {
	.name = "ndcat",
	.purpose = "Lists the addresses that NetworkDirect serves. Fails unless HOST is one.",
	.groups = OPTIONS_OPTIONAL_ADDRESS,
};

static bool contains(const SOCKET_ADDRESS_LIST *list, const char *text)
{
	for (int i = 0; i < list->iAddressCount; i++) {
		const union address address = address_at(list, i);

		if (!strcmp(address_format(&address).text, text))
			return true;
	}
	return false;
}

static void check_address(const union address *address)
{
	const HRESULT status = NdCheckAddress(&address->any, sizeof(*address));

	if (status != ND_SUCCESS)
		tool_fail(status, "no adapter serves %s", address_format(address).text);
}

int main(int argc, char **argv)
{
	const struct options options = options_parse(&tool, argc, argv);

	report_open(&options);
	if (options.address.any.sa_family)
		check_address(&options.address);

	SOCKET_ADDRESS_LIST *all =
		address_list(NETDIRECT_QUERY_ALL_ADDRESSES | ND_QUERY_EXCLUDE_NDv1_ADDRESSES);
	SOCKET_ADDRESS_LIST *listed = address_list(0);
	SOCKET_ADDRESS_LIST *on_devices =
		address_list(NETDIRECT_QUERY_ALL_ADDRESSES | ND_QUERY_EXCLUDE_EMULATOR_ADDRESSES);
	json_t *entries = json_array();

	report_field("addresses", json_incref(entries));
	for (int i = 0; i < all->iAddressCount; i++) {
		const union address address = address_at(all, i);
		const struct address_text text = address_format(&address);
		const bool is_rdma = contains(on_devices, text.text);
		const bool is_listed = contains(listed, text.text);

		check_address(&address);
		report_line("%-40s %-12s %s", text.text, is_rdma ? "RDMA device" : "software",
			    is_listed ? "listed" : "not listed");
		json_array_append_new(entries, json_pack("{s:s, s:b, s:b}", "address", text.text,
							 "rdma", is_rdma, "listed", is_listed));
	}

	const bool is_empty = !all->iAddressCount;
	json_decref(entries);
	free(all);
	free(listed);
	free(on_devices);
	if (is_empty)
		tool_fail(ND_INVALID_ADDRESS, "no address has an adapter");
	report_close(NULL, ND_SUCCESS);
	return EXIT_SUCCESS;
}
