// A federate written straight on the IEEE 1516e interface, with none of our code, as a partner for the depots under
// examples/federation/harbour.json. It steps through time, encodes and decodes with the RTI's own classes, and prints
// what it receives.
//
// Usage: harbour ADDRESS FEDERATION Harbour.xml
#include <RTI/NullFederateAmbassador.h>
#include <RTI/RTI1516.h>
#include <RTI/encoding/BasicDataElements.h>
#include <RTI/encoding/HLAfixedRecord.h>
#include <RTI/time/HLAfloat64Interval.h>
#include <RTI/time/HLAfloat64Time.h>

#include <cstring>
#include <iostream>
#include <map>
#include <set>

using namespace rti1516e;

namespace {

using Text = const std::wstring &;

class Harbour final : public NullFederateAmbassador {
  public:
    void run(Text address, Text federation, Text fom) {
        join(address, federation, fom);
        declare();
        rti->enableTimeRegulation(HLAfloat64Interval(0.25));
        await(L"regulating");
        rti->enableTimeConstrained();
        await(L"constrained");
        meet(L"ReadyToRun");
        for (int hour = 0; hour < 20; hour++) {
            act(hour, HLAfloat64Time(hour + 0.25));
            rti->timeAdvanceRequest(HLAfloat64Time(hour + 1));
            await(L"granted");
        }
        meet(L"ReadyToResign");
        rti->resignFederationExecution(DELETE_OBJECTS);
        rti->disconnect();
    }

  private:
    std::unique_ptr<RTIambassador> rti{RTIambassadorFactory().createRTIambassador().release()};
    std::set<std::wstring> news;
    InteractionClassHandle purchase, request;
    ObjectClassHandle exchange;
    ObjectInstanceHandle market;
    std::map<ObjectInstanceHandle, std::wstring> warehouses;

    void await(Text wanted) {
        while (news.erase(wanted) == 0) {
            if (news.count(L"lost"))
                throw RTIinternalError(L"the connection is lost");
            rti->evokeCallback(1);
        }
    }

    void meet(Text label) {
        await(L"announced " + label);
        rti->synchronizationPointAchieved(label);
        await(L"reached " + label);
    }

    void join(Text address, Text federation, Text fom) {
        rti->connect(*this, HLA_EVOKED, address);
        try {
            rti->createFederationExecution(federation, fom, L"HLAfloat64Time");
        } catch (const FederationExecutionAlreadyExists &) {
        }
        rti->joinFederationExecution(L"harbour", L"test", federation);
    }

    void declare() {
        purchase = rti->getInteractionClassHandle(L"HLAinteractionRoot.Trade.Purchase");
        request = rti->getInteractionClassHandle(L"HLAinteractionRoot.Trade.Request");
        exchange = rti->getObjectClassHandle(L"HLAobjectRoot.Exchange");
        const ObjectClassHandle warehouse = rti->getObjectClassHandle(L"HLAobjectRoot.Warehouse");
        rti->publishInteractionClass(purchase);
        rti->subscribeInteractionClass(request);
        rti->publishObjectClassAttributes(
            exchange, {rti->getAttributeHandle(exchange, L"Price"), rti->getAttributeHandle(exchange, L"Tax")});
        rti->subscribeObjectClassAttributes(warehouse, {rti->getAttributeHandle(warehouse, L"Books")});
        market = rti->registerObjectInstance(exchange);
    }

    void buy(Integer16 quay, bool is_express, Integer32 crates, const LogicalTime &time) {
        HLAfixedRecord goods;
        goods.appendElement(HLAoctet(is_express));
        goods.appendElement(HLAinteger32BE(crates));
        rti->sendInteraction(purchase,
                             {{rti->getParameterHandle(purchase, L"Quay"), HLAinteger16BE(quay).encode()},
                              {rti->getParameterHandle(purchase, L"Goods"), goods.encode()}},
                             VariableLengthData(), time);
    }

    void update(Text attribute, const DataElement &value, const LogicalTime &time) {
        rti->updateAttributeValues(market, {{rti->getAttributeHandle(exchange, attribute), value.encode()}},
                                   VariableLengthData(), time);
    }

    void act(int hour, const LogicalTime &time) {
        if (hour == 1)
            update(L"Price", HLAfloat64BE(10), time);
        if (hour == 10)
            buy(0, false, 3, time);
        if (hour == 11)
            update(L"Tax", HLAfloat32BE(0.25F), time);
        if (hour == 15)
            buy(1, true, 2, time);
    }

    void connectionLost(Text) noexcept override {
        news.insert(L"lost");
    }
    void announceSynchronizationPoint(Text label, const VariableLengthData &) noexcept override {
        news.insert(L"announced " + label);
    }
    void federationSynchronized(Text label, const FederateHandleSet &) noexcept override {
        news.insert(L"reached " + label);
    }
    void timeRegulationEnabled(const LogicalTime &) noexcept override {
        news.insert(L"regulating");
    }
    void timeConstrainedEnabled(const LogicalTime &) noexcept override {
        news.insert(L"constrained");
    }
    void timeAdvanceGrant(const LogicalTime &) noexcept override {
        news.insert(L"granted");
    }
    void discoverObjectInstance(ObjectInstanceHandle object, ObjectClassHandle, Text name) noexcept override {
        warehouses[object] = name;
    }
    void discoverObjectInstance(ObjectInstanceHandle object, ObjectClassHandle, Text name,
                                FederateHandle) noexcept override {
        warehouses[object] = name;
    }

    // An RTI may give a message in timestamp order with or without a handle for its retraction.
    void receiveInteraction(InteractionClassHandle kind, const ParameterHandleValueMap &values,
                            const VariableLengthData &tag, OrderType sent, TransportationType transport,
                            const LogicalTime &time, OrderType received, MessageRetractionHandle,
                            SupplementalReceiveInfo info) noexcept override {
        receiveInteraction(kind, values, tag, sent, transport, time, received, info);
    }
    void reflectAttributeValues(ObjectInstanceHandle object, const AttributeHandleValueMap &values,
                                const VariableLengthData &tag, OrderType sent, TransportationType transport,
                                const LogicalTime &time, OrderType received, MessageRetractionHandle,
                                SupplementalReflectInfo info) noexcept override {
        reflectAttributeValues(object, values, tag, sent, transport, time, received, info);
    }

    void receiveInteraction(InteractionClassHandle, const ParameterHandleValueMap &values, const VariableLengthData &,
                            OrderType, TransportationType, const LogicalTime &time, OrderType,
                            SupplementalReceiveInfo) noexcept override {
        HLAinteger32LE crates;
        HLAunicodeString urgency;
        HLAfloat64BE placed;
        crates.decode(values.at(rti->getParameterHandle(request, L"Crates")));
        urgency.decode(values.at(rti->getParameterHandle(request, L"Urgency")));
        placed.decode(values.at(rti->getParameterHandle(request, L"Placed")));
        std::wcout << HLAfloat64Time(time).getTime() << L" request " << crates.get() << L' ' << urgency.get() << L' '
                   << placed.get() << std::endl;
    }

    void reflectAttributeValues(ObjectInstanceHandle object, const AttributeHandleValueMap &values,
                                const VariableLengthData &, OrderType, TransportationType, const LogicalTime &time,
                                OrderType, SupplementalReflectInfo) noexcept override {
        HLAinteger16BE crates;
        HLAfloat64BE revenue;
        HLAfixedRecord books;
        books.appendElement(crates);
        books.appendElement(revenue);
        books.decode(values.begin()->second);
        std::wcout << HLAfloat64Time(time).getTime() << L' ' << warehouses[object] << L' '
                   << static_cast<const HLAinteger16BE &>(books.get(0)).get() << L' '
                   << static_cast<const HLAfloat64BE &>(books.get(1)).get() << std::endl;
    }
};

std::wstring widen(const char *ascii) {
    return {ascii, ascii + std::strlen(ascii)};
}

} // namespace

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    std::wcout.precision(12);
    try {
        Harbour().run(widen(argv[1]), widen(argv[2]), widen(argv[3]));
    } catch (const Exception &exception) {
        std::wcerr << exception.what() << std::endl;
        return 1;
    }
    return 0;
}
