/* Lists the live traced objects, and logs those that the application has not released. */
#include "compat/com/leaks.h"

#include "compat/util/sync.h"

#include <string.h>

#define MAX_LISTED 50

/* The list is oldest first, and the sync lock covers it. */
static TAILQ_HEAD(, com_object) objects = TAILQ_HEAD_INITIALIZER(objects);

void com_leaks_add(struct com_object *object)
{
	sync_lock();
	TAILQ_INSERT_TAIL(&objects, object, list_entry);
	sync_unlock();
}

void com_leaks_remove(struct com_object *object)
{
	sync_lock();
	TAILQ_REMOVE(&objects, object, list_entry);
	sync_unlock();
}

void com_leaks_report(const char *prefix, const char *occasion)
{
	struct survivor {
		const char *name;
		const void *address;
		ULONG references;
	} survivors[MAX_LISTED];
	const uint32_t fork_depth = sync_fork_depth();
	const struct com_object *object;
	size_t count = 0;

	/* Log from a copy, so that a slow log does not hold the sync lock and delay events. */
	sync_lock();
	TAILQ_FOREACH(object, &objects, list_entry) {
		const struct survivor found = { object->class->name, object, object->references };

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
