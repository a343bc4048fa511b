# Turns the benchmark's samples into medians and ratios.

def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
def digits: (log10 | floor) as $e | if $e >= 2 then round else pow(10; 2 - $e) as $s | (. * $s | round) / $s end;
def pad($width): tostring | . + " " * ([$width - length, 1] | max);

def works: {
  "8 B latency": {unit: "ns", goal: "<= 1.25"},
  "8 B latency by API": {unit: "ns", goal: "<= 1.1", base: "v2"},
  "8 B rate": {unit: "M/s", scale: 1, goal: ">= 1"},
  "64 KiB bandwidth": {unit: "GB/s", scale: 65.536},
  "1 MiB bandwidth": {unit: "GB/s", scale: 1048.576},
  "tcp 8 B latency": {unit: "ns", goal: "<= 1.15"},
  "tcp 1 MiB stream": {unit: "GB/s", scale: 1048.576, goal: ">= 0.8"}
};
def in_unit($work): works[$work].scale as $scale | if $scale then $scale / . else . * 1000 end;

# What a row compares: each contestant with the base, or without one ours with the fastest peer.
def pairs($base):
  if $base then {ours: (.[] | select(.who != $base)), peer: (map(select(.who == $base))[0])}
  else {ours: (map(select(.who == "netdirect"))[0]), peer: (map(select(.who != "netdirect")) | min_by(.us))} end;

# A virtual machine flips between a fast and a slow way of moving a cache line. A sample counts
# only if the state was the same before and after it.
# One that flipped and flipped back goes unnoticed, so a median needs a few samples.
([$samples[].line_ns[]] | min * 2) as $border
| ([$rounds / 5 | ceil, 4] | min) as $least_samples
| [$samples[] | .state = ([.line_ns[] > $border] | unique
    | if length > 1 then "mixed" elif .[0] then "slow" else "fast" end)] as $tagged

| [(works | keys_unsorted[]) as $work | ("fast", "slow") as $state
  | [$tagged[] | select(.work == $work and .state == $state)]
  | ([.[].line_ns[]] | if length > 0 then median else null end) as $line
  | [group_by(.who)[] | [.[].us | in_unit($work)] as $all
     | {who: .[0].who, us: ([.[].us] | median), median: ($all | median),
        least: ($all | min), most: ($all | max), samples: length}
     | select(.samples >= $least_samples)]
  | {work: $work, state: $state, line_ns: $line, unit: works[$work].unit} + pairs(works[$work].base)
  | select(.ours and .peer)
  | .ratio = .ours.median / .peer.median] as $all_rows
| [$all_rows[] | select(works[.work].base | not)] as $rows
| ($all_rows - $rows) as $api_rows

| def figure($unit): "\(.median | digits) \($unit) (\(.least | digits)-\(.most | digits), n=\(.samples))";
  def table($rows; $first; $ours; $peer; name):
    ($first | pad(18)) + ("Line" | pad(8)) + ($ours + ": median (range)" | pad(30))
      + ($peer | pad(53)) + ("Ratio" | pad(7)) + "Goal",
    ($rows[] | .unit as $unit | (name | pad(18)) + ("\(.line_ns | round) ns" | pad(8))
      + (.ours | figure($unit) | pad(30)) + (.peer | figure($unit) + " " + .who | pad(53))
      + (.ratio | digits | pad(7)) + (works[.work].goal // ""));
  ($costs | add) as $cost
| {rows: $rows, api_rows: $api_rows, costs: $cost, samples: $tagged, text: [
    table($rows; "Work"; "netdirect"; "Fastest peer"; .work),
    "",
    (select($api_rows != []) | table($api_rows; "8 B latency"; "This API"; "The same loop in v2"; .ours.who), ""),
    "Samples left out because the cache line's speed changed: \([$tagged[] | select(.state == "mixed")] | length) of \($tagged | length)",
    (select($cost.messages) |
      "\($cost.messages) polled messages: \($cost.system_calls) system calls, \($cost.allocations) allocations",
      "Waiting in Notify: \($cost.waiting_cpu_percent)% of a processor, \($cost.waiting_wake_ups) wake-ups",
      "An unused QP and CQ at the advertised maxima: \($cost.qp_and_cq_kib) KiB resident (goal: < 256)",
      "Register, with its check of the mapping: \($cost.register_us) us alone, \($cost.register_among_many_us) us among 100,000 regions (goal: < 2 plus the check, and flat)",
      "A 32 MiB Send, Write and Read: \($cost.large_transfer_kib) KiB more resident, both ends together",
      ($cost.retries[] | "\(.connects) failed Connects on one \(.api) connector add: \(.descriptors) descriptors, \(.resident_kib) KiB resident, \(.heap_bytes) bytes of heap (goal: flat)")),
    ($cost.tcp // empty |
      "tcp, an idle connection with its QP and CQ, after traffic: \(.idle_kib) KiB resident at each end (goal: < 32)",
      "tcp, waiting in Notify: \(.waiting_cpu_percent)% of a processor, \(.waiting_wake_ups) wake-ups",
      "tcp, a 32 MiB Send, Write and Read: \(.large_transfer_kib) KiB more resident, both ends together")
  ]}
