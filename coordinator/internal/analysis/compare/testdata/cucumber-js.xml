<?xml version="1.0"?>
<testsuite name="Cucumber" time="0.041" tests="18" skipped="1" failures="8" errors="0" timestamp="2026-12-31T23:56:33.843Z">
  <testcase classname="Pay" name="Plain" time="0.006">
    <system-out><![CDATA[Given a pass................................................................passed
Then a pass.................................................................passed]]></system-out>
  </testcase>
  <testcase classname="Pay" name="Twin" time="0">
    <system-out><![CDATA[Given a pass................................................................passed
Then a pass.................................................................passed]]></system-out>
  </testcase>
  <testcase classname="Pay" name="Twin" time="0">
    <failure type="Error" message="no"><![CDATA[Error: no]]></failure>
    <system-out><![CDATA[Given a pass................................................................passed
Then a failure..............................................................failed]]></system-out>
  </testcase>
  <testcase classname="Pay" name="Open" time="0.001">
    <failure/>
    <system-out><![CDATA[Given a pass................................................................passed
Then a pending step.........................................................pending]]></system-out>
  </testcase>
  <testcase classname="Pay" name="Unwritten" time="0.005">
    <failure/>
    <system-out><![CDATA[Given a pass................................................................passed
Then nobody has this........................................................undefined]]></system-out>
  </testcase>
  <testcase classname="Pay" name="Skips" time="0.001">
    <skipped/>
    <system-out><![CDATA[Given a pass................................................................passed
Then a skip.................................................................skipped]]></system-out>
  </testcase>
  <testcase classname="Pay" name="Flaky" time="0">
    <system-out><![CDATA[Given a pass................................................................passed
Then a flake................................................................passed]]></system-out>
  </testcase>
  <testcase classname="Pay" name="Bad clean-up" time="0">
    <failure type="Error" message="hook"><![CDATA[Error: hook]]></failure>
    <system-out><![CDATA[Given a pass................................................................passed
Then a pass.................................................................passed]]></system-out>
  </testcase>
  <testcase classname="Pay" name="Rows - #1.1" time="0">
    <system-out><![CDATA[Given a pass................................................................passed
Then a pass.................................................................passed]]></system-out>
  </testcase>
  <testcase classname="Pay" name="Rows - #1.2" time="0.002">
    <failure type="Error" message="no"><![CDATA[Error: no]]></failure>
    <system-out><![CDATA[Given a pass................................................................passed
Then a failure..............................................................failed]]></system-out>
  </testcase>
  <testcase classname="Pay" name="Rows - More - #2.1" time="0">
    <system-out><![CDATA[Given a pass................................................................passed
Then a pass.................................................................passed]]></system-out>
  </testcase>
  <testcase classname="Pay" name="Cards - Pay &lt;n> euros - Small - #1.1: Pay 1 euros" time="0.001">
    <system-out><![CDATA[Given a pass................................................................passed
Given a pass................................................................passed
Then a pass.................................................................passed]]></system-out>
  </testcase>
  <testcase classname="Pay" name="Cards - Pay &lt;n> euros - Small - #1.2: Pay 2 euros" time="0">
    <failure type="Error" message="no"><![CDATA[Error: no]]></failure>
    <system-out><![CDATA[Given a pass................................................................passed
Given a pass................................................................passed
Then a failure..............................................................failed]]></system-out>
  </testcase>
  <testcase classname="Pay" name="Cards" time="0.009">
    <system-out><![CDATA[Given a pass................................................................passed
Given a pass................................................................passed
Then a pass.................................................................passed]]></system-out>
  </testcase>
  <testcase classname="Set-up" name="After a bad background" time="0">
    <failure type="Error" message="no"><![CDATA[Error: no]]></failure>
    <system-out><![CDATA[Given a failure.............................................................failed
Then a pass.................................................................skipped]]></system-out>
  </testcase>
  <testcase classname="Set-up" name="No steps" time="0"/>
  <testcase classname="Pay" name="Plain" time="0">
    <failure type="Error" message="no"><![CDATA[Error: no]]></failure>
    <system-out><![CDATA[Then a failure..............................................................failed]]></system-out>
  </testcase>
  <testcase classname="Pay" name="Café - &quot;&lt;b>&quot; &amp; co." time="0.002">
    <system-out><![CDATA[Then a pass.................................................................passed]]></system-out>
  </testcase>
</testsuite>