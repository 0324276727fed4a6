<?xml version="1.0" encoding="UTF-8"?>
<!-- An invented model in the form of a SCRAM report, cut down to the parts that are read. -->
<report>
  <results>
    <sum-of-products name="no-flow" products="3">
      <product order="1">
        <basic-event name="power"/>
      </product>
      <product order="1">
        <ccf-event ccf-group="pumps" order="2" group-size="2">
          <basic-event name="pump_a"/>
          <basic-event name="pump_b"/>
        </ccf-event>
      </product>
      <product order="2">
        <basic-event name="valve"/>
        <not>
          <basic-event name="bypass"/>
        </not>
      </product>
    </sum-of-products>
    <importance name="no-flow">
      <basic-event name="power" probability="0.0001"/>
      <ccf-event ccf-group="pumps" order="2" group-size="2" probability="0.002">
        <basic-event name="pump_a"/>
        <basic-event name="pump_b"/>
      </ccf-event>
      <basic-event name="valve" probability="0.005"/>
      <basic-event name="bypass" probability="0.9"/>
    </importance>
  </results>
</report>
