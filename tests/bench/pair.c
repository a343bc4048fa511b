#include "pair.h"

#include "machine.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Nothing else ends a side that polls for a dead peer. */
#define PATIENCE_S 120

static int ends[2];

int pair_run(void (*server)(void), void (*client)(void))
{
	const pid_t child = pipe(ends) ? -1 : fork();
	int status;

	if (child < 0) {
		perror(program_invocation_short_name);
		return EXIT_FAILURE;
	}
	pin_to(!child);
	alarm(PATIENCE_S);
	tool_start(program_invocation_short_name);
	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		client();
		exit(EXIT_SUCCESS);
	}
	server();
	return waitpid(child, &status, 0) == child && !status ? EXIT_SUCCESS : EXIT_FAILURE;
}

void pair_tell(const union address *address)
{
	if (write(ends[1], address, sizeof(*address)) != sizeof(*address))
		tool_fail(ND_UNSUCCESSFUL, "cannot reach the client");
}

union address pair_hear(void)
{
	union address address;

	if (read(ends[0], &address, sizeof(address)) != sizeof(address))
		tool_fail(ND_CONNECTION_REFUSED, "the server did not start");
	return address;
}

void pair_report(uint64_t started_ns, uint64_t count)
{
	printf("%.6f\n", (double)(tool_now_ns() - started_ns) / 1e3 / (double)count);
}
