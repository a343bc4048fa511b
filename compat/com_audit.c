#include "compat/com_audit.h"

#include "compat/sync.h"

#include <string.h>

#define MAX_LISTED 50

typedef void slot_fn(void);

/* Under the sync lock, and oldest first. */
static TAILQ_HEAD(, com_object) objects = TAILQ_HEAD_INITIALIZER(objects);

/* The methods that cannot fail are the class's own. */
static void fill_empty_slots(const struct com_class *class)
{
	for (size_t offset = 0; offset < class->audit->vtbl_size; offset += sizeof(slot_fn *)) {
		char *place = (char *)class->audit->vtbl + offset;
		slot_fn *slot;

		memcpy(&slot, place, sizeof(slot));
		if (!slot)
			memcpy(place, (const char *)class->vtbl + offset, sizeof(slot));
	}
}

void com_audit_add(struct com_object *object)
{
	object->vtbl = object->class->audit->vtbl;
	sync_lock();
	fill_empty_slots(object->class);
	TAILQ_INSERT_TAIL(&objects, object, audit_entry);
	sync_unlock();
}

void com_audit_remove(struct com_object *object)
{
	sync_lock();
	TAILQ_REMOVE(&objects, object, audit_entry);
	sync_unlock();
}

void com_audit_list(const char *prefix, const char *occasion)
{
	struct survivor {
		const char *name;
		const void *address;
		ULONG references;
	} survivors[MAX_LISTED];
	const uint32_t fork_depth = sync_fork_depth();
	const struct com_object *object;
	size_t count = 0;

	/* A copy, since logging takes the lock too. */
	sync_lock();
	TAILQ_FOREACH(object, &objects, audit_entry) {
		const struct survivor found = { object->class->audit->name, object,
						object->references };

		if (!found.references || object->fork_depth != fork_depth ||
		    strncmp(found.name, prefix, strlen(prefix)) != 0)
			continue;
		if (count < MAX_LISTED)
			survivors[count] = found;
		count++;
	}
	sync_unlock();

	for (size_t i = 0; i < MIN(count, MAX_LISTED); i++)
		log_warn("%s %p is still alive at %s, with a count of %u", survivors[i].name,
			 survivors[i].address, occasion, survivors[i].references);
	if (count > MAX_LISTED)
		log_warn("and so are %zu more objects", count - MAX_LISTED);
}
