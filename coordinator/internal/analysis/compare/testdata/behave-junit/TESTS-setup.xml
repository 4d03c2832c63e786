<testsuite name="setup.Set-up" tests="2" errors="0" failures="2" skipped="0" time="7.5e-05" timestamp="2026-12-31T23:56:35.842541"><testcase classname="setup.Set-up" name="After a bad background" status="failed" time="4e-05"><failure type="AssertionError" message="">
<![CDATA[
Failing step: Given a failure ... failed in 0.000s
Location: features/setup.feature:4
ASSERT FAILED: ]]>
</failure><system-out>
<![CDATA[
@scenario.begin
  Scenario: After a bad background
    Given a failure ... failed in 0.000s
    Then a pass ... skipped in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase><testcase classname="setup.Set-up" name="No steps" status="failed" time="3.5e-05"><failure type="AssertionError" message="">
<![CDATA[
Failing step: Given a failure ... failed in 0.000s
Location: features/setup.feature:4
ASSERT FAILED: ]]>
</failure><system-out>
<![CDATA[
@scenario.begin
  Scenario: No steps
    Given a failure ... failed in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase></testsuite>