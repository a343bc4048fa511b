/* Asks the kernel's Multipath TCP path manager, by generic netlink, what `ip mptcp` has set. */
#include "check.h"

#include <arpa/inet.h>
#include <linux/genetlink.h>
#include <linux/mptcp.h>
#include <unistd.h>

#define REPLY_SIZE 32768

struct attributes {
	const uint8_t *bytes;
	size_t size;
};

typedef void reply_handler(struct attributes reply, json_t *settings);

/* Returns the payload of an attribute, which is empty if the list has none of that type. */
static struct attributes find_attribute(struct attributes list, uint16_t type)
{
	struct nlattr header;

	for (size_t at = 0; at + sizeof(header) <= list.size; at += NLMSG_ALIGN(header.nla_len)) {
		memcpy(&header, list.bytes + at, sizeof(header));
		if (header.nla_len < sizeof(header) || header.nla_len > list.size - at)
			break;
		if ((header.nla_type & NLA_TYPE_MASK) == type)
			return (struct attributes){ list.bytes + at + sizeof(header),
						    header.nla_len - sizeof(header) };
	}
	return (struct attributes){ 0 };
}

/* Returns an attribute of 16 or 32 bits, or 0 if there is none. */
static uint32_t find_number(struct attributes list, uint16_t type)
{
	const struct attributes found = find_attribute(list, type);
	uint16_t narrow = 0;
	uint32_t wide = 0;

	if (found.size == sizeof(narrow))
		memcpy(&narrow, found.bytes, sizeof(narrow));
	if (found.size == sizeof(wide))
		memcpy(&wide, found.bytes, sizeof(wide));
	return narrow | wide;
}

/* Only the question for the family's number needs the name, and the others have no attribute. */
static bool send_question(int fd, uint16_t family, uint8_t command, uint16_t flags)
{
	struct {
		struct nlmsghdr header;
		struct genlmsghdr generic;
		struct nlattr attribute;
		char name[NLMSG_ALIGN(sizeof(MPTCP_PM_NAME))];
	} question = {
		{ .nlmsg_type = family, .nlmsg_flags = NLM_F_REQUEST | flags },
		{ .cmd = command, .version = MPTCP_PM_VER },
		{ sizeof(struct nlattr) + sizeof(MPTCP_PM_NAME), CTRL_ATTR_FAMILY_NAME },
		MPTCP_PM_NAME,
	};

	question.header.nlmsg_len =
		family == GENL_ID_CTRL ? sizeof(question) : NLMSG_LENGTH(GENL_HDRLEN);
	return send(fd, &question, question.header.nlmsg_len, 0) > 0;
}

/* Passes each reply to the handler, and returns whether the kernel has answered in full. */
static bool read_replies(int fd, reply_handler *handle, json_t *settings)
{
	static uint8_t bytes[REPLY_SIZE];
	const size_t headers = NLMSG_LENGTH(GENL_HDRLEN);
	struct nlmsghdr header;

	for (ssize_t size; (size = recv(fd, bytes, sizeof(bytes), 0)) > 0;) {
		for (size_t at = 0; at + headers <= (size_t)size;
		     at += NLMSG_ALIGN(header.nlmsg_len)) {
			memcpy(&header, bytes + at, sizeof(header));
			if (header.nlmsg_type < NLMSG_MIN_TYPE || header.nlmsg_len < headers ||
			    header.nlmsg_len > (size_t)size - at)
				return header.nlmsg_type == NLMSG_DONE;
			handle((struct attributes){ bytes + at + headers,
						    header.nlmsg_len - headers },
			       settings);
			if (!(header.nlmsg_flags & NLM_F_MULTI))
				return true;
		}
	}
	return false;
}

static void take_family(struct attributes reply, json_t *family)
{
	json_integer_set(family, find_number(reply, CTRL_ATTR_FAMILY_ID));
}

static void take_limits(struct attributes reply, json_t *settings)
{
	json_object_update_new(settings,
			       json_pack("{s:i, s:i}", "subflows",
					 (int)find_number(reply, MPTCP_PM_ATTR_SUBFLOWS),
					 "add_addr_accepted",
					 (int)find_number(reply, MPTCP_PM_ATTR_RCV_ADD_ADDRS)));
}

static void take_endpoint(struct attributes reply, json_t *endpoints)
{
	const struct attributes endpoint = find_attribute(reply, MPTCP_PM_ATTR_ADDR);
	const struct attributes v4 = find_attribute(endpoint, MPTCP_PM_ADDR_ATTR_ADDR4);
	const struct attributes v6 = find_attribute(endpoint, MPTCP_PM_ADDR_ATTR_ADDR6);
	const uint32_t flags = find_number(endpoint, MPTCP_PM_ADDR_ATTR_FLAGS);
	char address[INET6_ADDRSTRLEN];

	if (v4.size == sizeof(struct in_addr))
		inet_ntop(AF_INET, v4.bytes, address, sizeof(address));
	else if (v6.size == sizeof(struct in6_addr))
		inet_ntop(AF_INET6, v6.bytes, address, sizeof(address));
	else
		return;
	json_array_append_new(endpoints,
			      json_pack("{s:s, s:i, s:b, s:b, s:b}", "address", address, "port",
					(int)find_number(endpoint, MPTCP_PM_ADDR_ATTR_PORT),
					"signal", !!(flags & MPTCP_PM_ADDR_FLAG_SIGNAL), "subflow",
					!!(flags & MPTCP_PM_ADDR_FLAG_SUBFLOW), "backup",
					!!(flags & MPTCP_PM_ADDR_FLAG_BACKUP)));
}

bool read_path_manager(json_t *settings)
{
	const int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_GENERIC);

	if (fd < 0)
		return false;

	json_t *number = json_integer(0);
	json_t *endpoints = json_array();
	const bool has_family = send_question(fd, GENL_ID_CTRL, CTRL_CMD_GETFAMILY, 0) &&
				read_replies(fd, take_family, number);
	const uint16_t family = (uint16_t)json_integer_value(number);
	const bool is_read = has_family && send_question(fd, family, MPTCP_PM_CMD_GET_LIMITS, 0) &&
			     read_replies(fd, take_limits, settings) &&
			     send_question(fd, family, MPTCP_PM_CMD_GET_ADDR, NLM_F_DUMP) &&
			     read_replies(fd, take_endpoint, endpoints);

	json_object_set_new(settings, "endpoints", endpoints);
	json_decref(number);
	close(fd);
	return is_read;
}
