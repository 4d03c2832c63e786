<testsuite name="sub.pay.Pay" tests="2" errors="0" failures="1" skipped="0" time="8.2e-05" timestamp="2026-12-31T23:56:35.843802"><testcase classname="sub.pay.Pay" name="Plain" status="failed" time="5.1e-05"><failure type="AssertionError" message="">
<![CDATA[
Failing step: Then a failure ... failed in 0.000s
Location: features/sub/pay.feature:4
ASSERT FAILED: ]]>
</failure><system-out>
<![CDATA[
@scenario.begin
  Scenario: Plain
    Then a failure ... failed in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase><testcase classname="sub.pay.Pay" name="Café - &quot;&lt;b&gt;&quot; &amp; co." status="passed" time="3.1e-05"><system-out>
<![CDATA[
@scenario.begin
  Scenario: Café - "<b>" & co.
    Then a pass ... passed in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase></testsuite>