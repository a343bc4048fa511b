# Draws the report's rows of one plot as bars, each in the state that has most of its samples.
include "rows";

def left: 220;
def width: 380;
def bar_height: 14;
def group_height: 3 * bar_height + 14;
def text($x; $y; $anchor): "<text x=\"\($x)\" y=\"\($y)\" text-anchor=\"\($anchor)\">\(@html)</text>";

[.rows[] | select(.plot == $plot)] as $all
| [$all[].name] as $names
| ($all | group_by(.name) | map(max_by(.ours.samples + .peer.samples)) | sort_by(.name as $name | $names | index($name))) as $rows
| ([$rows[] | .ours, .peer, .limit // empty | .median] | max) as $most
| def extent: width * (if $plot == "latency" then (. / 10 | log) / ($most / 10 | log) else . / $most end) | round;
  (40 + ($rows | length) * group_height) as $height
| "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"860\" height=\"\($height)\" font-family=\"sans-serif\" font-size=\"12\">",
  "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>",
  (if $plot == "latency" then "One-way latency, on a logarithmic scale from 10 ns: shorter is better"
   else "Bandwidth: longer is better" end | text(left; 20; "start")),
  ($rows | to_entries[] | (34 + .key * group_height) as $top | .value | .unit as $unit
    | (.name | text(left - 10; $top + 25; "end")),
      ([[.ours, "#1b6ca8"], [.peer, "#e08a1e"], [.limit, "#b0b0b0"]] | to_entries[]
        | ($top + .key * bar_height) as $y | .value[1] as $colour | .value[0] // empty
        | (.median | extent) as $extent
        | "<rect x=\"\(left)\" y=\"\($y)\" width=\"\($extent)\" height=\"\(bar_height - 2)\" fill=\"\($colour)\"/>",
          ("\(.median | digits) \($unit), \(.who)" | text(left + $extent + 6; $y + 10; "start")))),
  "</svg>"
