<testsuite name="pay.Pay" tests="15" errors="3" failures="3" skipped="2" time="0.000896" timestamp="2026-12-31T23:56:35.833501"><testcase classname="pay.Pay" name="Plain" status="passed" time="7.3e-05"><system-out>
<![CDATA[
@scenario.begin
  Scenario: Plain
    Given a pass ... passed in 0.000s
    Then a pass ... passed in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase><testcase classname="pay.Pay" name="Twin" status="passed" time="6.2e-05"><system-out>
<![CDATA[
@scenario.begin
  Scenario: Twin
    Given a pass ... passed in 0.000s
    Then a pass ... passed in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase><testcase classname="pay.Pay" name="Twin" status="failed" time="8e-05"><failure type="AssertionError" message="">
<![CDATA[
Failing step: Then a failure ... failed in 0.000s
Location: features/pay.feature:13
ASSERT FAILED: ]]>
</failure><system-out>
<![CDATA[
@scenario.begin
  Scenario: Twin
    Given a pass ... passed in 0.000s
    Then a failure ... failed in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase><testcase classname="pay.Pay" name="Open" status="error" time="0.000138"><error type="StepNotImplementedError" message="x">
<![CDATA[
Failing step: Then a pending step ... pending in 0.000s
Location: features/pay.feature:16
ERROR: StepNotImplementedError: x]]>
</error><system-out>
<![CDATA[
@scenario.begin
  Scenario: Open
    Given a pass ... passed in 0.000s
    Then a pending step ... pending in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase><testcase classname="pay.Pay" name="Unwritten" status="error" time="3.1e-05"><error type="NoneType" message="None">
<![CDATA[
Failing step: Then nobody has this ... undefined in 0.000s
Location: features/pay.feature:19
None]]>
</error><system-out>
<![CDATA[
@scenario.begin
  Scenario: Unwritten
    Given a pass ... passed in 0.000s
    Then nobody has this ... undefined in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase><testcase classname="pay.Pay" name="Skips" status="skipped" time="0.000196"><skipped /><system-out>
<![CDATA[
@scenario.begin
  Scenario: Skips
    Given a pass ... passed in 0.000s
    Then a skip ... skipped in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase><testcase classname="pay.Pay" name="Flaky" status="passed" time="8e-05"><system-out>
<![CDATA[
@scenario.begin
  Scenario: Flaky
    Given a pass ... passed in 0.000s
    Then a flake ... passed in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase><testcase classname="pay.Pay" name="Left out" status="skipped" time="0"><skipped /><system-out>
<![CDATA[
@scenario.begin

  @slow
  Scenario: Left out
    Given a pass ... skipped in 0.000s
    Then a pass ... skipped in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase><testcase classname="pay.Pay" name="Bad clean-up" status="hook_error" time="5.7e-05"><error type="RuntimeError" message="HOOK-ERROR in after_scenario: RuntimeError: hook">
<![CDATA[Traceback:
  File "site-packages/behave/runner.py", line 770, in run_hook
    self.hooks[hook_name](ctx, *args)
  File "features/environment.py", line 6, in after_scenario
    if "broken" in s.tags: raise RuntimeError("hook")
                           ^^^^^^^^^^^^^^^^^^^^^^^^^^
]]>
</error><system-out>
<![CDATA[
@scenario.begin

  @broken
  Scenario: Bad clean-up
    Given a pass ... passed in 0.000s
    Then a pass ... passed in 0.000s

@scenario.end
--------------------------------------------------------------------------------

Captured stdout:
HOOK-ERROR in after_scenario: RuntimeError: hook

]]>
</system-out></testcase><testcase classname="pay.Pay" name="Rows -- @1.1 " status="passed" time="5.8e-05"><system-out>
<![CDATA[
@scenario.begin
  Scenario Outline: Rows -- @1.1 
    Given a pass ... passed in 0.000s
    Then a pass ... passed in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase><testcase classname="pay.Pay" name="Rows -- @1.2 " status="failed" time="6.5e-05"><failure type="AssertionError" message="">
<![CDATA[
Failing step: Then a failure ... failed in 0.000s
Location: features/pay.feature:36
ASSERT FAILED: ]]>
</failure><system-out>
<![CDATA[
@scenario.begin
  Scenario Outline: Rows -- @1.2 
    Given a pass ... passed in 0.000s
    Then a failure ... failed in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase><testcase classname="pay.Pay" name="Rows -- @2.1 More" status="passed" time="5.5e-05"><system-out>
<![CDATA[
@scenario.begin
  Scenario Outline: Rows -- @2.1 More
    Given a pass ... passed in 0.000s
    Then a pass ... passed in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase><testcase classname="pay.Pay" name="Pay 1 euros -- @1.1 Small" status="passed" time="8.4e-05"><system-out>
<![CDATA[
@scenario.begin
  Scenario Outline: Pay 1 euros -- @1.1 Small
    Given a pass ... passed in 0.000s
    Given a pass ... passed in 0.000s
    Then a pass ... passed in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase><testcase classname="pay.Pay" name="Pay 2 euros -- @1.2 Small" status="failed" time="0.002259"><failure type="AssertionError" message="">
<![CDATA[
Failing step: Then a failure ... failed in 0.000s
Location: features/pay.feature:53
ASSERT FAILED: ]]>
</failure><system-out>
<![CDATA[
@scenario.begin
  Scenario Outline: Pay 2 euros -- @1.2 Small
    Given a pass ... passed in 0.000s
    Given a pass ... passed in 0.002s
    Then a failure ... failed in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase><testcase classname="pay.Pay" name="" status="passed" time="9.1e-05"><system-out>
<![CDATA[
@scenario.begin
  Scenario: 
    Given a pass ... passed in 0.000s
    Given a pass ... passed in 0.000s
    Then a pass ... passed in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase></testsuite>