<?xml version="1.0" encoding="UTF-8"?>
<objectModel xmlns="http://standards.ieee.org/IEEE1516-2010">
  <modelIdentification>
    <name>Harbour</name>
    <type>FOM</type>
    <description>A FOM that knows nothing of the depots. harbour.json fits them to it.</description>
  </modelIdentification>
  <objects>
    <objectClass>
      <name>HLAobjectRoot</name>
      <objectClass>
        <name>Exchange</name><sharing>PublishSubscribe</sharing>
        <attribute>
          <name>Price</name><dataType>Money</dataType><updateType>Conditional</updateType><ownership>NoTransfer</ownership>
          <sharing>PublishSubscribe</sharing><transportation>HLAreliable</transportation><order>TimeStamp</order>
        </attribute>
        <attribute>
          <name>Tax</name><dataType>Share</dataType><updateType>Conditional</updateType><ownership>NoTransfer</ownership>
          <sharing>PublishSubscribe</sharing><transportation>HLAreliable</transportation><order>TimeStamp</order>
        </attribute>
      </objectClass>
      <objectClass>
        <name>Warehouse</name><sharing>PublishSubscribe</sharing>
        <attribute>
          <name>Books</name><dataType>BooksRecord</dataType><updateType>Conditional</updateType><ownership>NoTransfer</ownership>
          <sharing>PublishSubscribe</sharing><transportation>HLAreliable</transportation><order>TimeStamp</order>
        </attribute>
      </objectClass>
    </objectClass>
  </objects>
  <interactions>
    <interactionClass>
      <name>HLAinteractionRoot</name>
      <interactionClass>
        <name>Trade</name>
        <sharing>PublishSubscribe</sharing><transportation>HLAreliable</transportation><order>TimeStamp</order>
        <interactionClass>
          <name>Purchase</name>
          <sharing>PublishSubscribe</sharing><transportation>HLAreliable</transportation><order>TimeStamp</order>
          <parameter><name>Quay</name><dataType>SmallCount</dataType></parameter>
          <parameter><name>Goods</name><dataType>GoodsRecord</dataType></parameter>
        </interactionClass>
        <interactionClass>
          <name>Request</name>
          <sharing>PublishSubscribe</sharing><transportation>HLAreliable</transportation><order>TimeStamp</order>
          <parameter><name>Crates</name><dataType>LittleEndianCount</dataType></parameter>
          <parameter><name>Urgency</name><dataType>HLAunicodeString</dataType></parameter>
          <parameter><name>Placed</name><dataType>Moment</dataType></parameter>
        </interactionClass>
      </interactionClass>
    </interactionClass>
  </interactions>
  <switches>
    <autoProvide isEnabled="false"/>
    <conveyRegionDesignatorSets isEnabled="false"/>
    <conveyProducingFederate isEnabled="true"/>
    <attributeScopeAdvisory isEnabled="false"/>
    <attributeRelevanceAdvisory isEnabled="false"/>
    <objectClassRelevanceAdvisory isEnabled="false"/>
    <interactionRelevanceAdvisory isEnabled="false"/>
    <serviceReporting isEnabled="false"/>
    <exceptionReporting isEnabled="false"/>
    <delaySubscriptionEvaluation isEnabled="false"/>
    <automaticResignAction resignAction="CancelThenDeleteThenDivest"/>
  </switches>
  <dataTypes>
    <simpleDataTypes>
      <simpleData><name>Money</name><representation>HLAfloat64BE</representation></simpleData>
      <simpleData><name>Moment</name><representation>HLAfloat64BE</representation></simpleData>
      <simpleData><name>Share</name><representation>HLAfloat32BE</representation></simpleData>
      <simpleData><name>SmallCount</name><representation>HLAinteger16BE</representation></simpleData>
      <simpleData><name>Count</name><representation>HLAinteger32BE</representation></simpleData>
      <simpleData><name>LittleEndianCount</name><representation>HLAinteger32LE</representation></simpleData>
    </simpleDataTypes>
    <fixedRecordDataTypes>
      <fixedRecordData>
        <name>GoodsRecord</name><encoding>HLAfixedRecord</encoding>
        <field><name>IsExpress</name><dataType>HLAbyte</dataType></field>
        <field><name>Crates</name><dataType>Count</dataType></field>
      </fixedRecordData>
      <fixedRecordData>
        <name>BooksRecord</name><encoding>HLAfixedRecord</encoding>
        <field><name>Crates</name><dataType>SmallCount</dataType></field>
        <field><name>Revenue</name><dataType>Money</dataType></field>
      </fixedRecordData>
    </fixedRecordDataTypes>
  </dataTypes>
</objectModel>
