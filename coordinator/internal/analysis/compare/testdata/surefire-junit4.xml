<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" version="3.0.2" name="shop.OldTest" time="1.077" tests="18" errors="3" skipped="1" failures="6" flakes="0">
  <testcase name="Plain" classname="shop.OldTest" time="0.308"/>
  <testcase name="Twin #1" classname="shop.OldTest" time="0.002"/>
  <testcase name="Twin #2" classname="shop.OldTest" time="0.032">
    <failure message="no" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: no
]]></failure>
  </testcase>
  <testcase name="Open" classname="shop.OldTest" time="0.003">
    <error message="TODO: implement me" type="io.cucumber.java.PendingException"><![CDATA[io.cucumber.java.PendingException: TODO: implement me
]]></error>
  </testcase>
  <testcase name="Unwritten" classname="shop.OldTest" time="0.154">
    <error message="The step &apos;nobody has this&apos; is undefined.&#10;You can implement this step using the snippet(s) below:&#10;&#10;@Then(&quot;nobody has this&quot;)&#10;public void nobody_has_this() {&#10;    // Write code here that turns the phrase above into concrete actions&#10;    throw new io.cucumber.java.PendingException();&#10;}&#10;" type="io.cucumber.junit.UndefinedStepException"><![CDATA[io.cucumber.junit.UndefinedStepException: 
The step 'nobody has this' is undefined.
You can implement this step using the snippet(s) below:

@Then("nobody has this")
public void nobody_has_this() {
    // Write code here that turns the phrase above into concrete actions
    throw new io.cucumber.java.PendingException();
}

]]></error>
  </testcase>
  <testcase name="Skips" classname="shop.OldTest" time="0.0">
    <skipped type="org.opentest4j.TestAbortedException"><![CDATA[org.opentest4j.TestAbortedException
]]></skipped>
  </testcase>
  <testcase name="Flaky" classname="shop.OldTest" time="0.009">
    <failure message="once" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: once
]]></failure>
  </testcase>
  <testcase name="Bad clean-up" classname="shop.OldTest" time="0.023">
    <error message="hook" type="java.lang.RuntimeException"><![CDATA[java.lang.RuntimeException: hook
]]></error>
  </testcase>
  <testcase name="Rows #1" classname="shop.OldTest" time="0.0"/>
  <testcase name="Rows #2" classname="shop.OldTest" time="0.001">
    <failure message="no" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: no
]]></failure>
  </testcase>
  <testcase name="Rows #3" classname="shop.OldTest" time="0.012"/>
  <testcase name="Pay 1 euros" classname="shop.OldTest" time="0.001"/>
  <testcase name="Pay 2 euros" classname="shop.OldTest" time="0.022">
    <failure message="no" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: no
]]></failure>
  </testcase>
  <testcase name="(Pay #1)" classname="shop.OldTest" time="0.009"/>
  <testcase name="After a bad background" classname="shop.OldTest" time="0.016">
    <failure message="no" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: no
]]></failure>
  </testcase>
  <testcase name="No steps" classname="shop.OldTest" time="0.001"/>
  <testcase name="Plain" classname="shop.OldTest" time="0.014">
    <failure message="no" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: no
]]></failure>
  </testcase>
  <testcase name="Café - &quot;&lt;b&gt;&quot; &amp; co." classname="shop.OldTest" time="0.001"/>
</testsuite>