<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report-3.0.xsd" version="3.0" name="shop.RunTest" time="1.088" tests="19" errors="3" skipped="2" failures="6">
  <testcase name="Pay - Plain" classname="Pay" time="0.307"/>
  <testcase name="Pay - Plain" classname="Pay" time="0.007">
    <failure message="no" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: no
]]></failure>
  </testcase>
  <testcase name="Pay - Twin" classname="Pay" time="0.002"/>
  <testcase name="Pay - Twin" classname="Pay" time="0.028">
    <failure message="no" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: no
]]></failure>
  </testcase>
  <testcase name="Pay - Open" classname="Pay" time="0.023">
    <error message="TODO: implement me" type="io.cucumber.java.PendingException"><![CDATA[io.cucumber.java.PendingException: TODO: implement me
]]></error>
  </testcase>
  <testcase name="Pay - Unwritten" classname="Pay" time="0.098">
    <error message="The step &apos;nobody has this&apos; is undefined.&#10;You can implement this step using the snippet(s) below:&#10;&#10;@Then(&quot;nobody has this&quot;)&#10;public void nobody_has_this() {&#10;    // Write code here that turns the phrase above into concrete actions&#10;    throw new io.cucumber.java.PendingException();&#10;}&#10;" type="io.cucumber.junit.platform.engine.UndefinedStepException"><![CDATA[io.cucumber.junit.platform.engine.UndefinedStepException: 
The step 'nobody has this' is undefined.
You can implement this step using the snippet(s) below:

@Then("nobody has this")
public void nobody_has_this() {
    // Write code here that turns the phrase above into concrete actions
    throw new io.cucumber.java.PendingException();
}
]]></error>
  </testcase>
  <testcase name="Pay - Skips" classname="Pay" time="0.0">
    <skipped type="org.opentest4j.TestAbortedException"><![CDATA[org.opentest4j.TestAbortedException
]]></skipped>
  </testcase>
  <testcase name="Pay - Flaky" classname="Pay" time="0.025">
    <failure message="once" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: once
]]></failure>
  </testcase>
  <testcase name="Pay - Left out" classname="Pay" time="0.0">
    <skipped message="&apos;cucumber.filter.tags=not ( @slow )&apos; did not match this scenario"/>
  </testcase>
  <testcase name="Pay - Bad clean-up" classname="Pay" time="0.017">
    <error message="hook" type="java.lang.RuntimeException"><![CDATA[java.lang.RuntimeException: hook
]]></error>
  </testcase>
  <testcase name="Pay - Café - &quot;&lt;b&gt;&quot; &amp; co." classname="Pay" time="0.001"/>
  <testcase name="Pay - Rows - Examples - Example #1.1" classname="Pay - Rows - Examples" time="0.005"/>
  <testcase name="Pay - Rows - Examples - Example #1.2" classname="Pay - Rows - Examples" time="0.005">
    <failure message="no" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: no
]]></failure>
  </testcase>
  <testcase name="Pay - Rows - More - Example #2.1" classname="Pay - Rows - More" time="0.006"/>
  <testcase name="Pay - Cards - Pay &lt;n&gt; euros - Small - Example #1.1" classname="Pay - Cards - Pay &lt;n&gt; euros - Small" time="0.006"/>
  <testcase name="Pay - Cards - Pay &lt;n&gt; euros - Small - Example #1.2" classname="Pay - Cards - Pay &lt;n&gt; euros - Small" time="0.016">
    <failure message="no" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: no
]]></failure>
  </testcase>
  <testcase name="Pay - Cards - Scenario" classname="Pay - Cards" time="0.002"/>
  <testcase name="Set-up - After a bad background" classname="Set-up" time="0.015">
    <failure message="no" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: no
]]></failure>
  </testcase>
  <testcase name="Set-up - No steps" classname="Set-up" time="0.004"/>
</testsuite>