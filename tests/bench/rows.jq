# What the report compares. `ours`, `peer` and `limit` are patterns for a work's contestants; the
# fastest that matches counts. `scale` turns microseconds into the unit, and `plot` names a plot.

def digits: (log10 | floor) as $e | if $e >= 2 then round else pow(10; 2 - $e) as $s | (. * $s | round) / $s end;

def latency: {unit: "ns"};
def rate: {unit: "M/s", scale: 1};
def sizes: {size: "64 KiB", unit: "GB/s", scale: 65.536}, {size: "1 MiB", unit: "GB/s", scale: 1048.576};

def crowds($link):
  latency + {name: "\($link) latency among 1,000 idle", work: "\($link) crowded latency", peer: "alone", at_most: 1.25},
  ({unit: "k/s", scale: 1000, work: "\($link) connects", peer: "plain C", limit: "none"} |
    . + {name: "\($link) connects, 16 at once", ours: "netdirect among 100", at_least: 0.25},
    . + {name: "\($link) connects, singly", ours: "netdirect singly", limit: "plain C handshake", at_least: 0.25},
    . + {name: "\($link) connects among 5,000", ours: "netdirect among 5000", peer: "netdirect among 100"});

def rows: [
  latency + {name: "shm Send 8 B latency", work: "shm 8 B latency", at_most: 0.85, plot: "latency"},
  rate + {name: "shm Send 8 B rate", work: "shm 8 B rate", at_least: 2},
  (("Send", "Write", "Read") as $verb | sizes | "shm \($verb) \(.size)" as $work | . + {$work, name: $work}
    | (if $verb == "Send" then "UCX.*" else "UCX.*heap" end) as $on_heap
    | (if $verb == "Send" then "plain C (ring|kernel)" else "plain C" end) as $limit
    | . + {peer: $on_heap, $limit, at_least: 1.5, plot: "bandwidth"},
      (select($verb != "Send") | . + {name: "\($work), UCX's memory", peer: "UCX.*(bw|get)", at_least: 1.5}),
      . + {name: "\($work), malloc", ours: "netdirect malloc", peer: $on_heap, limit: "plain C (ring|kernel)", at_least: 1}),
  (latency + {work: "shm Write latency", plot: "latency"} |
    . + {name: "shm Write 8 B latency", at_most: 0.25},
    . + {name: "shm Write 8 B latency, malloc", ours: "netdirect malloc", limit: "plain C kernel", at_most: 1.1}),
  latency + {name: "shm latency in Notify", work: "shm sleeping latency", peer: "plain C", limit: "none", at_most: 1.5},
  (("v1", "WinVerbs") as $api
    | latency + {name: "shm latency through \($api)", work: "shm latency by API", ours: $api, peer: "v2", at_most: 1.1}),
  crowds("shm"),
  latency + {name: "tcp Send 8 B latency", work: "tcp 8 B latency", at_most: 1, plot: "latency"},
  rate + {name: "tcp Send 8 B rate", work: "tcp 8 B rate", at_least: 8},
  (sizes | . + {work: "tcp \(.size)", name: "tcp Send \(.size)"} |
    . + {at_least: (if .size == "1 MiB" then 0.9 else 1.2 end), plot: "bandwidth"},
    . + {name: "\(.name), CRC", ours: "netdirect CRC"}),
  crowds("tcp")
] | map({ours: "netdirect", peer: "(UCX|libfabric|iperf3).*", limit: "plain C"} + .);
