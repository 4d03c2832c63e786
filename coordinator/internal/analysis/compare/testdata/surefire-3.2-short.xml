<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report-3.0.xsd" version="3.0" name="shop.RunTest" time="1.24" tests="19" errors="3" skipped="2" failures="6">
  <testcase name="Plain" classname="Pay" time="0.289"/>
  <testcase name="Plain" classname="Pay" time="0.011">
    <failure message="no" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: no
]]></failure>
  </testcase>
  <testcase name="Twin" classname="Pay" time="0.011"/>
  <testcase name="Twin" classname="Pay" time="0.05">
    <failure message="no" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: no
]]></failure>
  </testcase>
  <testcase name="Open" classname="Pay" time="0.013">
    <error message="TODO: implement me" type="io.cucumber.java.PendingException"><![CDATA[io.cucumber.java.PendingException: TODO: implement me
]]></error>
  </testcase>
  <testcase name="Unwritten" classname="Pay" time="0.133">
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
  <testcase name="Skips" classname="Pay" time="0.0">
    <skipped type="org.opentest4j.TestAbortedException"><![CDATA[org.opentest4j.TestAbortedException
]]></skipped>
  </testcase>
  <testcase name="Flaky" classname="Pay" time="0.019">
    <failure message="once" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: once
]]></failure>
  </testcase>
  <testcase name="Left out" classname="Pay" time="0.0">
    <skipped message="&apos;cucumber.filter.tags=not ( @slow )&apos; did not match this scenario"/>
  </testcase>
  <testcase name="Bad clean-up" classname="Pay" time="0.013">
    <error message="hook" type="java.lang.RuntimeException"><![CDATA[java.lang.RuntimeException: hook
]]></error>
  </testcase>
  <testcase name="Café - &quot;&lt;b&gt;&quot; &amp; co." classname="Pay" time="0.004"/>
  <testcase name="Example #1.1" classname="Examples" time="0.0"/>
  <testcase name="Example #1.2" classname="Examples" time="0.014">
    <failure message="no" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: no
]]></failure>
  </testcase>
  <testcase name="Example #2.1" classname="More" time="0.015"/>
  <testcase name="Example #1.1: Pay 1 euros" classname="Small" time="0.001"/>
  <testcase name="Example #1.2: Pay 2 euros" classname="Small" time="0.008">
    <failure message="no" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: no
]]></failure>
  </testcase>
  <testcase name="Scenario" classname="Cards" time="0.009"/>
  <testcase name="After a bad background" classname="Set-up" time="0.01">
    <failure message="no" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: no
]]></failure>
  </testcase>
  <testcase name="No steps" classname="Set-up" time="0.001"/>
</testsuite>