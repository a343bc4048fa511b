# Turns the benchmark's samples into medians and ratios.
include "rows";

def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
def pad($width): tostring | . + " " * ([$width - length, 1] | max);
def fastest($pattern): map(select(.who | test("^(\($pattern))$"))) | min_by(.us);

# A virtual machine flips between a fast and a slow way of moving a cache line. A sample counts
# only if the state was the same before and after it.
# One that flipped and flipped back goes unnoticed, so a median needs a few samples.
([$samples[].line_ns[]] | sort | (.[length / 20 | floor] // 0) * 2.5) as $border
| ([$rounds / 5 | ceil, 3] | min) as $least_samples
| [$samples[] | .state = ([.line_ns[] > $border] | unique
    | if length > 1 then "mixed" elif .[0] then "slow" else "fast" end)] as $tagged

| [$tagged | group_by([.work, .size, .state, .who])[] | select(length >= $least_samples and .[0].state != "mixed")
  | (.[0] | {work, size, state, who}) + {us: ([.[].us] | median), least_us: ([.[].us] | min),
      most_us: ([.[].us] | max), line_ns: ([.[].line_ns[]] | median), samples: length}
    + if .[0].p99_us then {p99_us: ([.[].p99_us] | median), p999_us: ([.[].p999_us] | median)} else {} end] as $medians

| [rows[] as $row | ("fast", "slow") as $state
  | [$medians[] | select(.work == $row.work and .size == $row.size and .state == $state)]
  | $row + {$state, ours: fastest($row.ours), peer: fastest($row.peer // ""), limit: fastest($row.limit)}
  | select(.ours and (.peer or .p99_at_most))
  | if .state == "slow" and .at_most_when_slow then .at_most = .at_most_when_slow else . end
  | .ratio = if .peer | not then null elif .scale then .peer.us / .ours.us else .ours.us / .peer.us end
  | .met = if .at_most then .ratio <= .at_most elif .at_least then .ratio >= .at_least
           elif .p99_at_most then .ours.p99_us <= .p99_at_most else null end] as $rows

| def shown($row): if $row.scale then $row.scale / . else . end | digits;
  def figure($row): "\(.us | shown($row)) \($row.unit) (\([.least_us, .most_us | shown($row)] | "\(min)-\(max)"), n=\(.samples))";
  def goal: (if .at_most then "<= \(.at_most)" elif .at_least then ">= \(.at_least)"
             elif .p99_at_most then "99% <= \(.p99_at_most): \(.ours.p99_us | digits)" else "" end)
    + (if .met == false then " MISSED" else "" end);
  def line: [., [52, 6, 32, 8, 60, 9, 7, 0]] | transpose | map(.[1] as $width | .[0] // "" | pad($width)) | add | sub(" +$"; "");
  ($costs | add) as $cost
| {rows: $rows, medians: $medians, costs: $cost, samples: $tagged, text: [
    (select($rows != []) |
      (["Work", "Line", "netdirect: median (range)", "99.9%", "Fastest peer", "Plain C", "Ratio", "Goal"] | line),
      ($rows[] | . as $row | [.name, (.ours.line_ns | round), (.ours | figure($row)), (.ours.p999_us | if . then digits else null end),
        (.peer | if . then figure($row) + " " + .who else null end), (.limit.us | if . then shown($row) else null end),
        (.ratio | if . then digits else null end), goal] | line),
      "",
      "Samples left out because the cache line's speed changed: \([$tagged[] | select(.state == "mixed")] | length) of \($tagged | length)"),
    (select($cost.messages) |
      "\($cost.messages) polled messages: \($cost.system_calls) system calls, \($cost.allocations) allocations",
      "An idle connection with its QP and CQ, after traffic: \($cost.idle_kib) KiB resident at each end (goal: <= 64)",
      "Waiting in Notify: \($cost.waiting_cpu_percent)% of a processor, \($cost.waiting_wake_ups) wake-ups",
      "An unused QP and CQ at the advertised maxima: \($cost.qp_and_cq_kib) KiB resident (goal: < 256)",
      "Register, with its check of the mapping: \($cost.register_us) us alone, \($cost.register_among_many_us) us among 100,000 regions (goal: < 2 plus the check, and flat)",
      "A 32 MiB Send, Write and Read: \($cost.large_transfer_kib) KiB more resident, both ends together",
      ($cost.retries[] | "\(.connects) failed Connects on one \(.api) connector add: \(.descriptors) descriptors, \(.resident_kib) KiB resident, \(.heap_bytes) bytes of heap (goal: flat)")),
    ($cost.bystanders // [] | .[] |
      "\(.name): \(.alone_ns) ns alone, \(.among_ns) ns beside \(.bystanders), ratio \(.ratio) (goal: <= 2)\(if .ratio > 2 then " MISSED" else "" end)"),
    ($cost.tcp // empty |
      "tcp, an idle connection with its QP and CQ, after traffic: \(.idle_kib) KiB resident at each end (goal: < 32)",
      "tcp, waiting in Notify: \(.waiting_cpu_percent)% of a processor, \(.waiting_wake_ups) wake-ups",
      "tcp, a 32 MiB Send, Write and Read: \(.large_transfer_kib) KiB more resident, both ends together"),
    ($cost.verbs // empty |
      "verbs, the library's own instructions: \(.receive) for a Receive, \(.send) for a Send, \(.write) for a Write, \(.read) for a Read (goal: <= 100)",
      "verbs, for each result in batches of 16: \(.receive_result) of a Receive, \(.send_result) of a Send (goal: <= 60)")
  ]}
