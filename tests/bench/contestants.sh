# shellcheck shell=bash disable=SC2154 # `run` sets scratch and port
# How to run each peer on processors 0 and 1. Each prints the microseconds per message.

await_server() {
	local tries=200

	until [[ $(ss -Hltn "sport = $port") ]] || ! ((tries--)); do
		sleep 0.01
	done
}

# ucx PROGRAM SIZE COUNT TEST [OPTION...]
ucx() {
	# It never writes its source, which on the heap would be the kernel's one page of zeros.
	local -x UCX_ALLOC_PRIO=heap MALLOC_PERTURB_=165

	"$1" -c 0 -p "$port" >"$scratch/server.out" 2>&1 &
	await_server
	"$1" 127.0.0.1 -c 1 -p "$port" -s "$2" -n "$3" -w $(($3 / 10)) -f -v -t "${@:4}" \
		>"$scratch/client.out" 2>"$scratch/ucx.err"
	wait $!
	# Its latency column has too few digits for the rates, so that is taken from the rate.
	awk -F, -v test="$4" 'END { print test ~ /_lat/ ? $2 : 1e6 / $8 }' "$scratch/client.out"
}

# libfabric FOLDER PROVIDER SIZE ENDPOINT COUNT
libfabric() {
	local command=(env "LD_LIBRARY_PATH=$1" fi_pingpong -p "$2" -S "$3" -e "$4" -I "$5")

	taskset -c 0 "${command[@]}" -B "$port" >"$scratch/server.out" 2>&1 &
	await_server
	taskset -c 1 "${command[@]}" -P "$port" 127.0.0.1 >"$scratch/client.out"
	wait $!
	awk 'END { print $7 }' "$scratch/client.out"
}

# iperf BLOCK-SIZE MEBIBYTES: a message is 1 MiB of its stream.
iperf() {
	taskset -c 0 iperf3 -s -1 -B 127.0.0.1 -p "$port" >"$scratch/server.out" 2>&1 &
	await_server
	taskset -c 1 iperf3 -c 127.0.0.1 -p "$port" -l "$1" -n "$2M" -J >"$scratch/client.out"
	wait $!
	jq -e '8e6 * 1048576 / .end.sum_received.bits_per_second' "$scratch/client.out"
}
