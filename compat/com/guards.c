/* Builds each interface's working table, and overwrites those that a forked child inherits. */
#include "compat/com/guards.h"

#include "compat/util/sync.h"

#include <string.h>
#include <sys/mman.h>

typedef void slot_fn(void);

/*
 * A working table has its own mapping, since a child's fork handler writes to it and must not touch
 * the heap. It is never freed.
 */
struct com_table {
	struct com_table *older;
	const struct com_interface *interface;
	uint32_t fork_depth;
	slot_fn *slots[];
};

/* This lists the working tables of all interfaces, newest first. Changes need the sync lock. */
static _Atomic(struct com_table *) tables;

static void guard_inherited_objects(void)
{
	for (struct com_table *table = tables; table; table = table->older)
		memcpy(table->slots, table->interface->guards, table->interface->vtbl_size);
}

__attribute__((constructor(FORK_PRIORITY_ABOVE_SYNC))) static void install_fork_handler(void)
{
	pthread_atfork(NULL, NULL, guard_inherited_objects);
}

static void fill_empty_slots(void *table, const struct com_class *class)
{
	for (size_t offset = 0; offset < class->interface->vtbl_size; offset += sizeof(slot_fn *)) {
		char *place = (char *)table + offset;
		slot_fn *slot;

		memcpy(&slot, place, sizeof(slot));
		if (!slot)
			memcpy(place, (const char *)class->vtbl + offset, sizeof(slot));
	}
}

static struct com_table *make_working_table(const struct com_class *class)
{
	const struct com_interface *interface = class->interface;
	struct com_table *table = mmap(NULL, sizeof(*table) + interface->vtbl_size,
				       PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	assert_sync_held();
	if (table == MAP_FAILED)
		return NULL;
	table->older = tables;
	table->interface = interface;
	table->fork_depth = sync_fork_depth();
	memcpy(table->slots, interface->slow_guards, interface->vtbl_size);
	fill_empty_slots(table->slots, class);
	fill_empty_slots(interface->guards, class);
	tables = table;
	return table;
}

const void *com_table_for(const struct com_class *class, bool is_traced)
{
	struct com_interface *interface = class->interface;

	sync_lock();
	struct com_table *table = interface->working;
	if (!table || table->fork_depth != sync_fork_depth())
		interface->working = table = make_working_table(class);
	sync_unlock();
	if (!table)
		return NULL;
	return is_traced ? interface->guards : table->slots;
}

bool com_table_is_of(const void *table, const struct com_class *class)
{
	const struct com_table *working = class->interface->working;

	if (table == class->interface->guards || (working && table == working->slots))
		return true;
	for (working = tables; working; working = working->older) {
		if (table == working->slots)
			return working->interface == class->interface;
	}
	return false;
}

bool com_guard_enter(void *object, const char *method)
{
	cancellation_hold();
	if (com_object_is_traced(object))
		trace_begin(method);
	return !com_object_refuses(object, method);
}

HRESULT com_guard_leave(HRESULT status)
{
	if (trace_method())
		trace_end(status);
	cancellation_release();
	return status;
}
