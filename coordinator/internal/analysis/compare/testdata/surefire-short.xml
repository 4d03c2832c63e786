<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" version="3.0.2" name="shop.RunTest" time="2.779" tests="19" errors="3" skipped="2" failures="6" flakes="0">
  <testcase name="Plain" classname="RunTest" time="0.257"/>
  <testcase name="Twin" classname="RunTest" time="0.024"/>
  <testcase name="Twin" classname="RunTest" time="0.042">
    <failure message="no" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: no
]]></failure>
  </testcase>
  <testcase name="Open" classname="RunTest" time="0.009">
    <error message="TODO: implement me" type="io.cucumber.java.PendingException"><![CDATA[io.cucumber.java.PendingException: TODO: implement me
]]></error>
  </testcase>
  <testcase name="Unwritten" classname="RunTest" time="0.162">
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
  <testcase name="Skips" classname="RunTest" time="0.0">
    <skipped type="org.opentest4j.TestAbortedException"><![CDATA[org.opentest4j.TestAbortedException
]]></skipped>
  </testcase>
  <testcase name="Flaky" classname="RunTest" time="0.023">
    <failure message="once" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: once
]]></failure>
  </testcase>
  <testcase name="Left out" classname="RunTest" time="0.0">
    <skipped message="&apos;cucumber.filter.tags=not ( @slow )&apos; did not match this scenario"/>
  </testcase>
  <testcase name="Bad clean-up" classname="RunTest" time="0.031">
    <error message="hook" type="java.lang.RuntimeException"><![CDATA[java.lang.RuntimeException: hook
]]></error>
  </testcase>
  <testcase name="Example #1.1" classname="RunTest" time="0.005"/>
  <testcase name="Example #1.2" classname="RunTest" time="0.002">
    <failure message="no" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: no
]]></failure>
  </testcase>
  <testcase name="Example #2.1" classname="RunTest" time="0.022"/>
  <testcase name="Example #1.1: Pay 1 euros" classname="RunTest" time="0.002"/>
  <testcase name="Example #1.2: Pay 2 euros" classname="RunTest" time="0.013">
    <failure message="no" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: no
]]></failure>
  </testcase>
  <testcase name="Scenario" classname="RunTest" time="0.01"/>
  <testcase name="After a bad background" classname="RunTest" time="0.02">
    <failure message="no" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: no
]]></failure>
  </testcase>
  <testcase name="No steps" classname="RunTest" time="0.007"/>
  <testcase name="Plain" classname="RunTest" time="0.022">
    <failure message="no" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: no
]]></failure>
  </testcase>
  <testcase name="Café - &quot;&lt;b&gt;&quot; &amp; co." classname="RunTest" time="0.001"/>
</testsuite>