<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="Cucumber" time="1.229" tests="18" skipped="1" failures="9" errors="0" timestamp="2026-12-31T23:57:05.507849495Z">
<testcase classname="Pay" name="Plain" time="0.018">
<system-out><![CDATA[
Given a pass................................................................passed
Then a pass.................................................................passed
]]></system-out>
</testcase>
<testcase classname="Pay" name="Twin" time="0.0">
<system-out><![CDATA[
Given a pass................................................................passed
Then a pass.................................................................passed
]]></system-out>
</testcase>
<testcase classname="Pay" name="Twin" time="0.029">
<failure type="java.lang.AssertionError" message="no">
<![CDATA[java.lang.AssertionError: no
]]>
</failure>
<system-out><![CDATA[
Given a pass................................................................passed
Then a failure..............................................................failed
]]></system-out>
</testcase>
<testcase classname="Pay" name="Open" time="0.004">
<failure type="io.cucumber.java.PendingException" message="TODO: implement me">
<![CDATA[io.cucumber.java.PendingException: TODO: implement me
]]>
</failure>
<system-out><![CDATA[
Given a pass................................................................passed
Then a pending step.........................................................pending
]]></system-out>
</testcase>
<testcase classname="Pay" name="Unwritten" time="0.019">
<failure/>
<system-out><![CDATA[
Given a pass................................................................passed
Then nobody has this........................................................undefined
]]></system-out>
</testcase>
<testcase classname="Pay" name="Skips" time="0.0">
<skipped>
<![CDATA[org.opentest4j.TestAbortedException
]]>
</skipped>
<system-out><![CDATA[
Given a pass................................................................passed
Then a skip.................................................................skipped
]]></system-out>
</testcase>
<testcase classname="Pay" name="Flaky" time="0.005">
<failure type="java.lang.AssertionError" message="once">
<![CDATA[java.lang.AssertionError: once
]]>
</failure>
<system-out><![CDATA[
Given a pass................................................................passed
Then a flake................................................................failed
]]></system-out>
</testcase>
<testcase classname="Pay" name="Bad clean-up" time="0.025">
<failure type="java.lang.RuntimeException" message="hook">
<![CDATA[java.lang.RuntimeException: hook
]]>
</failure>
<system-out><![CDATA[
Given a pass................................................................passed
Then a pass.................................................................passed
]]></system-out>
</testcase>
<testcase classname="Pay" name="Rows - #1.1" time="0.0">
<system-out><![CDATA[
Given a pass................................................................passed
Then a pass.................................................................passed
]]></system-out>
</testcase>
<testcase classname="Pay" name="Rows - #1.2" time="0.0">
<failure type="java.lang.AssertionError" message="no">
<![CDATA[java.lang.AssertionError: no
]]>
</failure>
<system-out><![CDATA[
Given a pass................................................................passed
Then a failure..............................................................failed
]]></system-out>
</testcase>
<testcase classname="Pay" name="Rows - More - #2.1" time="0.021">
<system-out><![CDATA[
Given a pass................................................................passed
Then a pass.................................................................passed
]]></system-out>
</testcase>
<testcase classname="Pay" name="Cards - Pay &lt;n&gt; euros - Small - #1.1: Pay 1 euros" time="0.0">
<system-out><![CDATA[
Given a pass................................................................passed
Given a pass................................................................passed
Then a pass.................................................................passed
]]></system-out>
</testcase>
<testcase classname="Pay" name="Cards - Pay &lt;n&gt; euros - Small - #1.2: Pay 2 euros" time="0.011">
<failure type="java.lang.AssertionError" message="no">
<![CDATA[java.lang.AssertionError: no
]]>
</failure>
<system-out><![CDATA[
Given a pass................................................................passed
Given a pass................................................................passed
Then a failure..............................................................failed
]]></system-out>
</testcase>
<testcase classname="Pay" name="Cards" time="0.0">
<system-out><![CDATA[
Given a pass................................................................passed
Given a pass................................................................passed
Then a pass.................................................................passed
]]></system-out>
</testcase>
<testcase classname="Set-up" name="After a bad background" time="0.0">
<failure type="java.lang.AssertionError" message="no">
<![CDATA[java.lang.AssertionError: no
]]>
</failure>
<system-out><![CDATA[
Given a failure.............................................................failed
Then a pass.................................................................skipped
]]></system-out>
</testcase>
<testcase classname="Set-up" name="No steps" time="0.005">
</testcase>
<testcase classname="Pay" name="Plain" time="0.0">
<failure type="java.lang.AssertionError" message="no">
<![CDATA[java.lang.AssertionError: no
]]>
</failure>
<system-out><![CDATA[
Then a failure..............................................................failed
]]></system-out>
</testcase>
<testcase classname="Pay" name="Café - &quot;&lt;b&gt;&quot; &amp; co." time="0.0">
<system-out><![CDATA[
Then a pass.................................................................passed
]]></system-out>
</testcase>
</testsuite>
