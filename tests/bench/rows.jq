# What the report compares. `ours`, `peer` and `limit` are patterns for the contestants of a work
# and a size; the fastest that matches counts. A goal is for our ratio to the peer.

def digits: (log10 | floor) as $e | if $e >= 2 then round else pow(10; 2 - $e) as $s | (. * $s | round) / $s end;
def size_text: if . >= 1048576 then "\(. / 1048576) MiB" elif . >= 1024 then "\(. / 1024) KiB" else "\(.) B" end;
def sizes: 8, 64, 256, 1024, 4096, 16384, 65536, 262144, 1048576, 4194304;

# A row with a `scale` shows that divided by the microseconds.
def latency($work; $size): {$work, $size, unit: "us"};
def stream($work; $size): {$work, $size, ours: "netdirect many"}
  + if $size == 8 then {unit: "M/s", scale: 1} else {unit: "GB/s", scale: ($size / 1000)} end;
def habit($habit): {ours: "netdirect \($habit)", note: $habit};

def shm_latencies: sizes as $size | latency("shm send-latency"; $size)
  | . + {peer: "libfabric.*", note: "against libfabric"},
    if $size > 4096 then . + {at_most: 0.6, at_most_when_slow: 1}, . + habit("fresh")
    else
      (., . + habit("many", "late", "two-cqs", "fresh", "threads"))
      | . + {at_most: 0.9}, . + {peer: "netdirect.*", at_most: 1.15, note: "\(.note // "plain"), against our best"}
    end;

def shm_streams:
  (sizes as $size | stream("shm send-stream"; $size) + {at_least: {"8": 2, "65536": 1.4, "1048576": 1.4}["\($size)"]}),
  stream("shm send-stream"; 8) + {ours: "netdirect", note: "one result a poll", at_least: 2};

def shm_rma: ("write", "read") as $verb
  | (stream("shm \($verb)-stream"; 65536, 1048576)
      | . + {at_least: 1}, . + {ours: "netdirect many alloc", note: "alloc", peer: "memcpy", at_least: 0.9}),
    (latency("shm \($verb)-latency"; 8) | . + {at_most: 1}, . + habit("alloc"));

def waits($link; $peer; $at_most): latency("\($link) waiting"; 8) + {$peer}
  | . + habit("notify", "port") + {$at_most}, . + habit("epoll", "notify one-core");

def crowds($link):
  latency("\($link) crowded-latency"; 8) + {note: "among 1,000 idle", peer: "alone", at_most: 1.25},
  ({work: "\($link) connects", size: 8, unit: "k/s", scale: 1000, limit: "none"} |
    . + {note: "16 at once", ours: "netdirect among 100", peer: "plain C", at_least: 0.25},
    . + {note: "among 5,000", ours: "netdirect among 5000", peer: "netdirect among 100"});

def rows: [
  shm_latencies,
  shm_streams,
  shm_rma,
  waits("shm"; "eventfd"; 0.25),
  latency("shm blocked-peer"; 8) + {peer: null, p99_at_most: 200},
  (("v1", "WinVerbs") as $api | latency("shm latency-by-api"; 8) + {note: $api, ours: $api, peer: "v2", at_most: 1.1}),
  crowds("shm"),
  (latency("tcp send-latency"; sizes) | ., . + {peer: "libfabric.*", note: "against libfabric"}),
  stream("tcp send-stream"; sizes),
  stream("tcp send-stream"; 1048576) + ({note: "against iperf3"}, habit("CRC")) + {peer: "iperf3.*"},
  waits("tcp"; "UCX.*"; 0.9),
  latency("tcp blocked-peer", "tcp burst-end"; 8) + {peer: null, p99_at_most: 1000},
  crowds("tcp")
] | map({ours: "netdirect", peer: "UCX.*", limit: "plain C.*"} + .
        | .name = "\(.work) \(.size | size_text)\(if .note then ", " + .note else "" end)");
