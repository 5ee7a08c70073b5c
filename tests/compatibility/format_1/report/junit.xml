<?xml version="1.0" encoding="utf-8"?>
<testsuites name="portproof" tests="10" failures="3" errors="0" skipped="1" time="8.929">
 <testsuite name="port.py" tests="10" failures="3" errors="0" skipped="1" time="8.929">
  <testcase classname="port.py.chunk_spans" name="chunk_spans.matches-reference[default]" time="1.107">
   <failure message="fail: result differs">The spans are cut at the multiples of the chunk.
input: chunk_spans(num_samples=2, chunk_samples=1, min_tail_samples=1)
at: result[0][1]
expected: 1
actual: 2
ran: 74 cases
on: cpu
result differs</failure>
  </testcase>
  <testcase classname="port.py.chunk_spans" name="chunk_spans.tiles-the-clip[default]" time="0.611">
   <system-out>Spans start at 0, end at the last sample, and neither overlap nor leave a gap.
ran: 56 cases
on: cpu</system-out>
  </testcase>
  <testcase classname="port.py.chunk_spans" name="chunk_spans.short-tail-folds[default]" time="0.069">
   <system-out>A last span under the minimum tail joins the one before it, if there is one, and once only.
ran: 11 cases
on: cpu</system-out>
  </testcase>
  <testcase classname="port.py.chunk_spans" name="chunk_spans.empty-clip[default]" time="0.012">
   <system-out>An empty clip gives one empty span.
ran: 2 cases
on: cpu</system-out>
  </testcase>
  <testcase classname="port.py.chunk_spans" name="chunk_spans.exact-on-long-clips[default]" time="5.537">
   <failure message="fail: result differs">Spans are exact past 2^24 and 2^31 samples.
input: chunk_spans(num_samples=20971845, chunk_samples=4194305, min_tail_samples=320)
at: result[4][1]
expected: 20971525
actual: 20971845
ran: 34 cases
on: cpu
result differs</failure>
  </testcase>
  <testcase classname="port.py.chunk_spans" name="chunk_spans.every-length[default]" time="0.871">
   <failure message="fail: result differs">Every length in a dense sweep gets the right spans.
input: chunk_spans(num_samples=2, chunk_samples=1, min_tail_samples=1)
at: result[0][1]
expected: 1
actual: 2
ran: 3,852 cases, 197 failing
on: cpu
result differs</failure>
  </testcase>
  <testcase classname="port.py.chunk_spans" name="chunk_spans.refuses-bad-sizes[default]" time="0.032">
   <system-out>A negative length or a chunk under 1 is refused.
ran: 4 cases
on: cpu</system-out>
  </testcase>
  <testcase classname="port.py.chunk_spans" name="chunk_spans.leaves-inputs-unchanged[default]" time="0.132">
   <system-out>A call leaves its inputs as they were.
ran: 15 cases
on: cpu</system-out>
  </testcase>
  <testcase classname="port.py.chunk_spans" name="chunk_spans.repeats[default]" time="0.255">
   <system-out>A repeated call gives the same answer.
ran: 11 cases
on: cpu</system-out>
  </testcase>
  <testcase classname="port.py.chunk_spans" name="chunk_spans.nothing-leaks[default]" time="0.303">
   <skipped message="unsupported: no case could show it">Nothing leaks from one call into the next, though shapes and buffers stay the same.
on: cpu</skipped>
  </testcase>
 </testsuite>
</testsuites>
