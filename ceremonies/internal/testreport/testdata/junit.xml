<?xml version="1.0" encoding="utf-8"?>
<testsuites>
  <testsuite name="pytest">
    <testcase classname="tests.test_calc" name="test_add[1-2]"><system-out>ImportError</system-out></testcase>
    <testcase classname="tests.test_calc" name="test_sub"><failure message="assert 1 == 2">def test_sub():</failure></testcase>
    <testcase classname="tests.test_calc" name="test_div"><error type="ZeroDivisionError" message="division by zero"/></testcase>
    <testcase classname="tests.test_calc" name="test_later"><skipped message="not yet"/></testcase>
    <testcase classname="" name="tests.test_new"><error message="collection failure">ModuleNotFoundError</error></testcase>
  </testsuite>
</testsuites>
