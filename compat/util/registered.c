/*
 * The registered ranges form an interval tree, balanced as a treap. A deferred release waits on any
 * one range that overlaps it, and looks for another when that one is removed.
 */
#include "compat/util/registered.h"

#include "compat/util/lock.h"

static struct mutex mutex = MUTEX_INITIALIZER(RANK_LEAF);
static struct registered_range *root;

/* A range of an earlier generation was inherited through fork, and is not in the tree. */
static uint32_t generation;

/* The child keeps nothing of the tree, so fork need not wait for the lock. */
static void forget_in_child(void)
{
	mutex_init(&mutex, RANK_LEAF);
	root = NULL;
	generation++;
}

/* This runs at load, so that the program's own fork handlers find the record usable. */
__attribute__((constructor(FORK_PRIORITY_LEAF))) static void install_fork_handler(void)
{
	pthread_atfork(NULL, NULL, forget_in_child);
}

/* A hash of the node's address (SplitMix64's finalizer) serves as its random priority. */
static uint64_t node_priority(const struct registered_range *range)
{
	uint64_t bits = (uintptr_t)range;

	bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
	return bits ^ bits >> 31;
}

static bool range_precedes(const struct registered_range *a, const struct registered_range *b)
{
	return a->start != b->start ? a->start < b->start : (uintptr_t)a < (uintptr_t)b;
}

static uintptr_t own_end(const struct registered_range *range, bool only_writable)
{
	return only_writable && !range->is_writable ? 0 : range->end;
}

static uintptr_t last_end(const struct registered_range *tree, bool only_writable)
{
	if (!tree)
		return 0;
	return only_writable ? tree->last_writable_end : tree->last_end;
}

static uintptr_t compute_last_end(const struct registered_range *tree, bool only_writable)
{
	const uintptr_t own = own_end(tree, only_writable);
	const uintptr_t left = last_end(tree->left, only_writable);
	const uintptr_t right = last_end(tree->right, only_writable);
	const uintptr_t below = MAX(left, right);

	return MAX(own, below);
}

static struct registered_range *update_ends(struct registered_range *tree)
{
	tree->last_end = compute_last_end(tree, false);
	tree->last_writable_end = compute_last_end(tree, true);
	return tree;
}

/* NOLINTBEGIN(misc-no-recursion): the depth is the tree's, which is logarithmic. */
static void split_tree(struct registered_range *tree, const struct registered_range *at,
		       struct registered_range **before, struct registered_range **after)
{
	if (!tree) {
		*before = NULL;
		*after = NULL;
	} else if (range_precedes(tree, at)) {
		split_tree(tree->right, at, &tree->right, after);
		*before = update_ends(tree);
	} else {
		split_tree(tree->left, at, before, &tree->left);
		*after = update_ends(tree);
	}
}

static struct registered_range *join_trees(struct registered_range *before,
					   struct registered_range *after)
{
	if (!before || !after)
		return before ? before : after;
	if (node_priority(before) > node_priority(after)) {
		before->right = join_trees(before->right, after);
		return update_ends(before);
	}
	after->left = join_trees(before, after->left);
	return update_ends(after);
}

static struct registered_range *insert_range(struct registered_range *tree,
					     struct registered_range *range)
{
	if (!tree || node_priority(range) > node_priority(tree)) {
		split_tree(tree, range, &range->left, &range->right);
		return update_ends(range);
	}
	if (range_precedes(range, tree))
		tree->left = insert_range(tree->left, range);
	else
		tree->right = insert_range(tree->right, range);
	return update_ends(tree);
}

static struct registered_range *remove_range(struct registered_range *tree,
					     const struct registered_range *range)
{
	if (tree == range)
		return join_trees(tree->left, tree->right);
	if (range_precedes(range, tree))
		tree->left = remove_range(tree->left, range);
	else
		tree->right = remove_range(tree->right, range);
	return update_ends(tree);
}
/* NOLINTEND(misc-no-recursion) */

/* Returns the range with the lowest start among those that overlap [start, end), or NULL. */
static struct registered_range *find_overlap(uintptr_t start, uintptr_t end, bool only_writable)
{
	struct registered_range *tree = start < end ? root : NULL;

	while (tree) {
		if (last_end(tree->left, only_writable) > start)
			tree = tree->left;
		else if (tree->start >= end)
			return NULL;
		else if (own_end(tree, only_writable) > start)
			return tree;
		else
			tree = tree->right;
	}
	return NULL;
}

void registered_add(struct registered_range *range, const void *start, size_t size,
		    bool is_writable)
{
	*range = (struct registered_range){ .start = (uintptr_t)start,
					    .end = (uintptr_t)start + size,
					    .generation = generation,
					    .is_writable = is_writable };
	mutex_lock(&mutex);
	root = insert_range(root, range);
	mutex_unlock(&mutex);
}

void registered_remove(struct registered_range *range)
{
	struct deferred_release *next;

	if (range->generation != generation)
		return;
	mutex_lock(&mutex);
	root = remove_range(root, range);
	mutex_unlock(&mutex);

	for (struct deferred_release *deferred = range->waiting; deferred; deferred = next) {
		next = deferred->next;
		registered_release_when_unused(deferred);
	}
}

static bool has_overlap(const void *start, size_t size, bool only_writable)
{
	mutex_lock(&mutex);
	const bool found = find_overlap((uintptr_t)start, (uintptr_t)start + size, only_writable);
	mutex_unlock(&mutex);
	return found;
}

bool registered_overlaps(const void *start, size_t size)
{
	return has_overlap(start, size, false);
}

bool registered_overlaps_writable(const void *start, size_t size)
{
	return has_overlap(start, size, true);
}

bool registered_first_overlap(uintptr_t *start, uintptr_t *end)
{
	mutex_lock(&mutex);
	const struct registered_range *range = find_overlap(*start, *end, false);
	if (range) {
		*start = MAX(*start, range->start);
		*end = MIN(*end, range->end);
	}
	mutex_unlock(&mutex);
	return range;
}

void registered_release_when_unused(struct deferred_release *deferred)
{
	const uintptr_t start = (uintptr_t)deferred->start;

	mutex_lock(&mutex);
	struct registered_range *range = find_overlap(start, start + deferred->size, false);
	if (range) {
		deferred->next = range->waiting;
		range->waiting = deferred;
	}
	mutex_unlock(&mutex);
	if (!range)
		deferred->release(deferred);
}
