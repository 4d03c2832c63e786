<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="shop" tests="18" skipped="0" failures="6" errors="2" time="0.006455137">
  <testsuite name="Pay" tests="14" skipped="0" failures="4" errors="2" time="0.005695988">
    <testcase name="Plain" status="passed" time="0.000046469"></testcase>
    <testcase name="Twin #1" status="passed" time="0.00002052"></testcase>
    <testcase name="Twin #2" status="failed" time="0.000034061">
      <failure message="Step a failure: no"></failure>
    </testcase>
    <testcase name="Open" status="pending" time="0.000027902">
      <error message="Step a pending step: TODO: write pending definition" type="pending"></error>
    </testcase>
    <testcase name="Unwritten" status="undefined" time="0.000023275">
      <error message="Step nobody has this" type="undefined"></error>
    </testcase>
    <testcase name="Skips" status="passed" time="0.000045628">
      <error message="Step a skip" type="skipped"></error>
    </testcase>
    <testcase name="Flaky" status="passed" time="0.000014652"></testcase>
    <testcase name="Bad clean-up" status="failed" time="0.000018258">
      <failure message="Step a pass: after scenario hook failed: hook"></failure>
    </testcase>
    <testcase name="Rows #1" status="passed" time="0.000013921"></testcase>
    <testcase name="Rows #2" status="failed" time="0.000047331">
      <failure message="Step a failure: no"></failure>
    </testcase>
    <testcase name="Rows #3" status="passed" time="0.000020501"></testcase>
    <testcase name="Pay 1 euros" status="passed" time="0.000035193"></testcase>
    <testcase name="Pay 2 euros" status="failed" time="0.000036655">
      <failure message="Step a failure: no"></failure>
    </testcase>
    <testcase name="" status="passed" time="0.000045368"></testcase>
  </testsuite>
  <testsuite name="Pay" tests="2" skipped="0" failures="1" errors="0" time="0.000054592">
    <testcase name="Plain" status="failed" time="0.000009845">
      <failure message="Step a failure: no"></failure>
    </testcase>
    <testcase name="Café - &#34;&lt;b&gt;&#34; &amp; co." status="passed" time="0.000008943"></testcase>
  </testsuite>
  <testsuite name="Set-up" tests="2" skipped="0" failures="1" errors="0" time="0.00006004">
    <testcase name="After a bad background" status="failed" time="0.000025108">
      <failure message="Step a failure: no"></failure>
      <error message="Step a pass" type="skipped"></error>
    </testcase>
    <testcase name="No steps" status="" time="0"></testcase>
  </testsuite>
</testsuites>