#include "report.h"

#include <stdarg.h>
#include <stdio.h>

static json_t *document; /* NULL for text */
static json_t *rows;
static const struct column *table;
static IUnknown *described_connector;

void report_open(const struct options *options)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	if (options->json) {
		document = json_pack("{s:s, s:s}", "tool", options->tool->name, "version",
				     netdirect_version());
		if (!document)
			tool_fail(ND_NO_MEMORY, "cannot make the report");
	}
	tool_on_failure(report_close);
	tool_check(NdStartup(), "start NetworkDirect");
}

void report_close(const char *error, HRESULT status)
{
	report_end_connection();
	NdCleanup();
	if (document) {
		report_field("status", json_string(netdirect_status_name(status)));
		report_field("error", json_string(error));
		json_dumpf(document, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
		putchar('\n');
		json_decref(document);
		document = NULL;
	}
	if ((fflush(stdout) || ferror(stdout)) && !error)
		tool_fail(ND_UNSUCCESSFUL, "cannot write the report");
}

void report_line(const char *format, ...)
{
	va_list arguments;

	if (document)
		return;
	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
	putchar('\n');
}

void report_field(const char *key, json_t *value)
{
	json_object_set_new(document, key, value);
}

void report_connection(IUnknown *connector)
{
	described_connector = connector;
}

static json_t *address_json(const union netdirect_address *address)
{
	return json_string(address_format(&(union address){ .v6 = address->v6 }).text);
}

static json_t *connection_json(const struct netdirect_connection *info)
{
	const struct {
		const char *key;
		UINT64 value;
	} numbers[] = {
		{ "inbound_reads", info->inbound_reads },
		{ "outbound_reads", info->outbound_reads },
		{ "paths", info->paths },
		{ "path_changes", info->path_changes },
		{ "requests", info->traffic.requests },
		{ "receives", info->traffic.receives },
		{ "bytes_sent", info->traffic.bytes_sent },
		{ "bytes_received", info->traffic.bytes_received },
		{ "bytes_written", info->traffic.bytes_written },
		{ "bytes_read", info->traffic.bytes_read },
		{ "errors", info->traffic.errors },
		{ "flushed", info->traffic.flushed },
		{ "receive_waits", info->traffic.receive_waits },
	};
	json_t *object = json_pack("{s:s, s:s, s:o, s:o}", "transport", info->transport, "device",
				   info->device, "local", address_json(&info->local), "peer",
				   address_json(&info->peer));

	for (size_t i = 0; i < sizeof(numbers) / sizeof(numbers[0]); i++)
		json_object_set_new(object, numbers[i].key,
				    json_integer((json_int_t)numbers[i].value));
	return object;
}

void report_end_connection(void)
{
	struct netdirect_connection info;

	if (document && described_connector &&
	    netdirect_connection_info(described_connector, &info, sizeof(info)) == ND_SUCCESS)
		report_field("connection", connection_json(&info));
	described_connector = NULL;
}

void report_table(const char *key, const struct column *columns)
{
	table = columns;
	if (document) {
		report_field(key, json_array());
		rows = json_object_get(document, key);
		return;
	}
	for (const struct column *column = table; column->key; column++) {
		if (column->heading)
			printf("%*s ", column->width, column->heading);
	}
	puts(" (times in microseconds)");
}

void report_row(const double *values)
{
	json_t *row = document ? json_object() : NULL;

	for (size_t i = 0; table[i].key; i++) {
		if (document)
			json_object_set_new(row, table[i].key,
					    table[i].decimals
						    ? json_real(values[i])
						    : json_integer((json_int_t)values[i]));
		else if (table[i].heading)
			printf("%s%*.*f", i ? " " : "", table[i].width, table[i].decimals,
			       values[i]);
	}
	if (document)
		json_array_append_new(rows, row);
	else
		putchar('\n');
}
