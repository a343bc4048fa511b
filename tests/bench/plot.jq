# Draws the latency or the bandwidth of Sends over all sizes, on logarithmic axes: shm beside tcp.
include "rows";

def width: 360;
def height: 280;
def top: 50;
def contestants: {name: "libnetdirect", pattern: "netdirect\(if $plot == "latency" then "" else " many" end)", colour: "#1b6ca8"},
  {name: "UCX", pattern: "UCX.*", colour: "#e08a1e"},
  (select($plot == "latency") | {name: "libfabric", pattern: "libfabric.*", colour: "#777777"});
def text($x; $y; $attributes): "<text x=\"\($x)\" y=\"\($y)\" \($attributes)>\(@html)</text>";
def rule($x1; $y1; $x2; $y2): "<path d=\"M\($x1) \($y1)L\($x2) \($y2)\" stroke=\"#dddddd\"/>";
def value: if $plot == "latency" then .us else .size / 1000 / .us end;

def panel($link; $left):
  [.medians[] | select(.work == "\($link) send-\(if $plot == "latency" then "latency" else "stream" end)")] as $all
  | [contestants as $who | ("fast", "slow") as $state
     | [$all[] | select(.state == $state and (.who | test("^(\($who.pattern))$")))]
     | $who + {$state, points: (group_by(.size) | map(min_by(.us)))} | select(.points != [])] as $lines
  | select($lines != [])
  | [$lines[].points[] | value | log10] as $logs | ($logs | min | floor) as $low | ($logs | max | ceil) as $high
  | def x: $left + width * (. / 8 | log2) / ([sizes] | max / 8 | log2) | round;
    def y: top + height * ($high - log10) / ($high - $low) | round;
    ("\($link): \(if $plot == "latency" then "one-way latency in µs" else "bandwidth in GB/s" end)"
      | text($left; top - 10; "font-weight=\"bold\"")),
    (pow(10; range($low; $high + 1)) | y as $y | rule($left; $y; $left + width; $y),
      ("\(digits)" | text($left - 6; $y + 4; "text-anchor=\"end\""))),
    (8, 64, 1024, 16384, 262144, 4194304 | x as $x | rule($x; top; $x; top + height),
      (size_text | text($x; top + height + 18; "text-anchor=\"middle\""))),
    # The slow state comes and goes, so it lacks some sizes, and its points are not joined.
    ($lines[] | .colour as $colour | if .state == "slow"
      then .points[] | "<circle cx=\"\(.size | x)\" cy=\"\(value | y)\" r=\"3\" fill=\"none\" stroke=\"\($colour)\"/>"
      else "<polyline fill=\"none\" stroke=\"\($colour)\" stroke-width=\"2\" points=\"\(.points | map("\(.size | x),\(value | y)") | join(" "))\"/>" end);

"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"880\" height=\"360\" font-family=\"sans-serif\" font-size=\"12\">",
"<rect width=\"100%\" height=\"100%\" fill=\"white\"/>",
([contestants] | to_entries[] | .key as $i | .value | .colour as $colour | .name
  | text(50 + 100 * $i; 18; "fill=\"\($colour)\" font-weight=\"bold\"")),
("Lines: the cores are close together. Circles: far apart." | text(490; 18; "")),
panel("shm"; 50), panel("tcp"; 490),
"</svg>"
