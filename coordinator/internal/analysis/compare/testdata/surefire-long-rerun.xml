<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" version="3.0.2" name="shop.RunTest" time="0.229" tests="19" errors="3" skipped="2" failures="5" flakes="1">
  <testcase name="Pay - Plain" classname="RunTest" time="0.284"/>
  <testcase name="Pay - Twin" classname="RunTest" time="0.001"/>
  <testcase name="Pay - Twin" classname="RunTest" time="0.043">
    <failure message="no" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: no
]]></failure>
    <rerunFailure message="no" type="java.lang.AssertionError">
      <stackTrace><![CDATA[java.lang.AssertionError: no
]]></stackTrace>
    </rerunFailure>
  </testcase>
  <testcase name="Pay - Open" classname="RunTest" time="0.014">
    <error message="TODO: implement me" type="io.cucumber.java.PendingException"><![CDATA[io.cucumber.java.PendingException: TODO: implement me
]]></error>
    <rerunError message="TODO: implement me" type="io.cucumber.java.PendingException">
      <stackTrace><![CDATA[io.cucumber.java.PendingException: TODO: implement me
]]></stackTrace>
    </rerunError>
  </testcase>
  <testcase name="Pay - Unwritten" classname="RunTest" time="0.126">
    <error message="The step &apos;nobody has this&apos; is undefined.&#10;You can implement this step using the snippet(s) below:&#10;&#10;@Then(&quot;nobody has this&quot;)&#10;public void nobody_has_this() {&#10;    // Write code here that turns the phrase above into concrete actions&#10;    throw new io.cucumber.java.PendingException();&#10;}&#10;" type="io.cucumber.junit.platform.engine.UndefinedStepException"><![CDATA[io.cucumber.junit.platform.engine.UndefinedStepException: 
The step 'nobody has this' is undefined.
You can implement this step using the snippet(s) below:

@Then("nobody has this")
public void nobody_has_this() {
    // Write code here that turns the phrase above into concrete actions
    throw new io.cucumber.java.PendingException();
}
]]></error>
    <rerunError message="The step &apos;nobody has this&apos; is undefined.&#10;You can implement this step using the snippet(s) below:&#10;&#10;@Then(&quot;nobody has this&quot;)&#10;public void nobody_has_this() {&#10;    // Write code here that turns the phrase above into concrete actions&#10;    throw new io.cucumber.java.PendingException();&#10;}&#10;" type="io.cucumber.junit.platform.engine.UndefinedStepException">
      <stackTrace><![CDATA[io.cucumber.junit.platform.engine.UndefinedStepException: 
The step 'nobody has this' is undefined.
You can implement this step using the snippet(s) below:

@Then("nobody has this")
public void nobody_has_this() {
    // Write code here that turns the phrase above into concrete actions
    throw new io.cucumber.java.PendingException();
}
]]></stackTrace>
    </rerunError>
  </testcase>
  <testcase name="Pay - Skips" classname="RunTest" time="0.0">
    <skipped type="org.opentest4j.TestAbortedException"><![CDATA[org.opentest4j.TestAbortedException
]]></skipped>
  </testcase>
  <testcase name="Pay - Flaky" classname="RunTest" time="0.01">
    <flakyFailure message="once" type="java.lang.AssertionError">
      <stackTrace><![CDATA[java.lang.AssertionError: once
]]></stackTrace>
    </flakyFailure>
  </testcase>
  <testcase name="Pay - Left out" classname="RunTest" time="0.0">
    <skipped message="&apos;cucumber.filter.tags=not ( @slow )&apos; did not match this scenario"/>
  </testcase>
  <testcase name="Pay - Bad clean-up" classname="RunTest" time="0.016">
    <error message="hook" type="java.lang.RuntimeException"><![CDATA[java.lang.RuntimeException: hook
]]></error>
    <rerunError message="hook" type="java.lang.RuntimeException">
      <stackTrace><![CDATA[java.lang.RuntimeException: hook
]]></stackTrace>
    </rerunError>
  </testcase>
  <testcase name="Pay - Rows - Examples - Example #1.1" classname="RunTest" time="0.012"/>
  <testcase name="Pay - Rows - Examples - Example #1.2" classname="RunTest" time="0.008">
    <failure message="no" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: no
]]></failure>
    <rerunFailure message="no" type="java.lang.AssertionError">
      <stackTrace><![CDATA[java.lang.AssertionError: no
]]></stackTrace>
    </rerunFailure>
  </testcase>
  <testcase name="Pay - Rows - More - Example #2.1" classname="RunTest" time="0.01"/>
  <testcase name="Pay - Cards - Pay &lt;n&gt; euros - Small - Example #1.1: Pay 1 euros" classname="RunTest" time="0.001"/>
  <testcase name="Pay - Cards - Pay &lt;n&gt; euros - Small - Example #1.2: Pay 2 euros" classname="RunTest" time="0.001">
    <failure message="no" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: no
]]></failure>
    <rerunFailure message="no" type="java.lang.AssertionError">
      <stackTrace><![CDATA[java.lang.AssertionError: no
]]></stackTrace>
    </rerunFailure>
  </testcase>
  <testcase name="Pay - Cards - Scenario" classname="RunTest" time="0.017"/>
  <testcase name="Set-up - After a bad background" classname="RunTest" time="0.022">
    <failure message="no" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: no
]]></failure>
    <rerunFailure message="no" type="java.lang.AssertionError">
      <stackTrace><![CDATA[java.lang.AssertionError: no
]]></stackTrace>
    </rerunFailure>
  </testcase>
  <testcase name="Set-up - No steps" classname="RunTest" time="0.001"/>
  <testcase name="Pay - Plain" classname="RunTest" time="0.001">
    <failure message="no" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: no
]]></failure>
    <rerunFailure message="no" type="java.lang.AssertionError">
      <stackTrace><![CDATA[java.lang.AssertionError: no
]]></stackTrace>
    </rerunFailure>
  </testcase>
  <testcase name="Pay - Café - &quot;&lt;b&gt;&quot; &amp; co." classname="RunTest" time="0.0"/>
</testsuite>