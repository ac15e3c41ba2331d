// The services of rti.h over the IEEE 1516.1-2010 C++ interface. It translates names, handles and exceptions, and
// decides nothing. It is C++14, since the standard's headers need auto_ptr and exception specifications.
#include "federation/rti.h"

#include <RTI/NullFederateAmbassador.h>
#include <RTI/RTI1516.h>
#include <RTI/time/HLAfloat64Interval.h>
#include <RTI/time/HLAfloat64Time.h>
#include <RTI/time/HLAinteger64Interval.h>
#include <RTI/time/HLAinteger64Time.h>

#include <algorithm>
#include <codecvt>
#include <cxxabi.h>
#include <locale>
#include <map>
#include <string>
#include <typeinfo>
#include <vector>

using namespace rti1516e;

namespace {

const wchar_t *const clock_names[] = {L"HLAinteger64Time", L"HLAfloat64Time"};

std::wstring widen(const std::string &text) {
    return std::wstring_convert<std::codecvt_utf8<wchar_t>>().from_bytes(text);
}

std::string narrow(const std::wstring &text) {
    return std::wstring_convert<std::codecvt_utf8<wchar_t>>("?").to_bytes(text);
}

std::vector<std::wstring> widen_all(const char *const *texts) {
    std::vector<std::wstring> wide;
    for (; *texts; texts++)
        wide.push_back(widen(*texts));
    return wide;
}

VariableLengthData data_of(rti_value value) {
    return value.size > 0 ? VariableLengthData(value.data, value.size) : VariableLengthData();
}

rti_value value_of(const VariableLengthData &data) {
    return {data.size() > 0 ? data.data() : nullptr, data.size(), true};
}

template <class Map, class Handle> Map map_of(const std::vector<Handle> &members, const rti_value *values) {
    Map map;
    for (size_t i = 0; i < members.size(); i++)
        if (values[i].is_given)
            map[members[i]] = data_of(values[i]);
    return map;
}

// The exception's class may say more than its text.
std::string describe(const Exception &exception) {
    char *demangled = abi::__cxa_demangle(typeid(exception).name(), nullptr, nullptr, nullptr);
    const std::string name = demangled ? demangled : "Exception";
    free(demangled);
    const std::string text = narrow(exception.what());
    const std::string kind = name.substr(name.rfind(':') + 1);
    return text.find(kind) != std::string::npos ? text : kind + (text.empty() ? "" : ": " + text);
}

// Only the handles of one kind are valid.
struct Channel {
    bool is_sent;
    InteractionClassHandle interaction;
    std::vector<ParameterHandle> parameters;
    ObjectClassHandle object;
    std::vector<AttributeHandle> attributes;
};

struct Discovered {
    ObjectClassHandle object;
    std::string name;
};

} // namespace

struct rti final : NullFederateAmbassador {
    rti_listener *listener = nullptr;
    void *argument = nullptr;
    std::string error;
    std::wstring sought; // by find_federation
    rti_clock clock = RTI_INTEGER_TIME;
    std::vector<Channel> channels;
    std::map<std::string, ObjectInstanceHandle> registered;
    std::map<ObjectInstanceHandle, Discovered> discovered;
    std::map<FederateHandle, std::string> names; // which outlast their federates
    std::unique_ptr<RTIambassador> ambassador;   // last, so that it goes before all that its callbacks use

    // `Expected` is the exception that means RTI_NO.
    template <class Expected = std::nullptr_t, class Service> rti_result attempt(Service service) noexcept {
        try {
            service();
            return RTI_OK;
        } catch (const Expected &) {
            return RTI_NO;
        } catch (const Exception &exception) {
            error = describe(exception);
        } catch (const std::exception &exception) {
            error = exception.what();
        }
        return RTI_ERROR;
    }

    template <class Service> void with_time(rti_time time, Service service) const {
        if (clock == RTI_FLOAT_TIME)
            service(HLAfloat64Time(static_cast<double>(time)));
        else
            service(HLAinteger64Time(static_cast<Integer64>(time)));
    }

    rti_time time_of(const LogicalTime &time) const {
        if (clock == RTI_FLOAT_TIME)
            return HLAfloat64Time(time).getTime();
        return static_cast<rti_time>(HLAinteger64Time(time).getTime());
    }

    const char *name_of(FederateHandle federate) {
        if (names.count(federate) == 0)
            attempt([&] { names[federate] = narrow(ambassador->getFederateName(federate)); });
        return names[federate].c_str();
    }

    void tell(rti_event_kind kind, const std::wstring &text, bool has_failed = false, const char *federate = "",
              rti_value tag = {}) const {
        const std::string narrowed = narrow(text);
        rti_event event = {kind, has_failed, narrowed.c_str(), federate, {}};
        event.message.tag = tag;
        listener(argument, &event);
    }

    void tell(rti_event_kind kind, const LogicalTime &time) const {
        rti_event event = {kind, false, "", "", {}};
        event.message.time = time_of(time);
        listener(argument, &event);
    }

    // `time` is null unless the message comes in timestamp order.
    template <class Handle, class Map, class Info>
    void deliver(uint32_t channel, const std::vector<Handle> &members, const Map &map, const char *instance,
                 const VariableLengthData &tag, const LogicalTime *time, const Info &info) {
        std::vector<rti_value> values;
        for (const Handle &member : members)
            values.push_back(map.count(member) ? value_of(map.at(member)) : rti_value{});
        const rti_event event = {
            RTI_RECEIVED,
            false,
            "",
            info.hasProducingFederate ? name_of(info.producingFederate) : "",
            {channel, instance, values.data(), value_of(tag), time != nullptr, time ? time_of(*time) : 0}};
        listener(argument, &event);
    }

    void receive(InteractionClassHandle interaction, const ParameterHandleValueMap &map, const VariableLengthData &tag,
                 const LogicalTime *time, const SupplementalReceiveInfo &info) {
        for (uint32_t i = 0; i < channels.size(); i++)
            if (!channels[i].is_sent && channels[i].interaction == interaction)
                deliver(i, channels[i].parameters, map, nullptr, tag, time, info);
    }

    void reflect(ObjectInstanceHandle instance, const AttributeHandleValueMap &map, const VariableLengthData &tag,
                 const LogicalTime *time, const SupplementalReflectInfo &info) {
        const auto known = discovered.find(instance);
        for (uint32_t i = 0; known != discovered.end() && i < channels.size(); i++)
            if (!channels[i].is_sent && channels[i].object == known->second.object)
                deliver(i, channels[i].attributes, map, known->second.name.c_str(), tag, time, info);
    }

    // ---- Callbacks ----

    using Text = const std::wstring &;
    using Tag = const VariableLengthData &;
    using Time = const LogicalTime &;

    void connectionLost(Text why) noexcept override {
        tell(RTI_LOST, why);
    }
    void reportFederationExecutions(const FederationExecutionInformationVector &federations) noexcept override {
        const auto is_sought = [&](const auto &federation) { return federation.federationExecutionName == sought; };
        tell(RTI_SEARCH_ANSWERED, sought, std::none_of(federations.begin(), federations.end(), is_sought));
    }
    void objectInstanceNameReservationSucceeded(Text name) noexcept override {
        tell(RTI_NAME_ANSWERED, name);
    }
    void objectInstanceNameReservationFailed(Text name) noexcept override {
        tell(RTI_NAME_ANSWERED, name, true);
    }
    void synchronizationPointRegistrationSucceeded(Text label) noexcept override {
        tell(RTI_POINT_ANSWERED, label);
    }
    void synchronizationPointRegistrationFailed(Text label, SynchronizationPointFailureReason) noexcept override {
        tell(RTI_POINT_ANSWERED, label, true);
    }
    void announceSynchronizationPoint(Text label, Tag tag) noexcept override {
        tell(RTI_POINT_ANNOUNCED, label, false, "", value_of(tag));
    }
    void federationSynchronized(Text label, const FederateHandleSet &failed) noexcept override {
        tell(RTI_POINT_REACHED, label, !failed.empty(), failed.empty() ? "" : name_of(*failed.begin()));
    }
    void timeRegulationEnabled(Time time) noexcept override {
        tell(RTI_REGULATING, time);
    }
    void timeConstrainedEnabled(Time time) noexcept override {
        tell(RTI_CONSTRAINED, time);
    }
    void timeAdvanceGrant(Time time) noexcept override {
        tell(RTI_GRANTED, time);
    }

    void discoverObjectInstance(ObjectInstanceHandle instance, ObjectClassHandle object, Text name) noexcept override {
        discovered[instance] = {object, narrow(name)};
    }
    void discoverObjectInstance(ObjectInstanceHandle instance, ObjectClassHandle object, Text name,
                                FederateHandle) noexcept override {
        discoverObjectInstance(instance, object, name);
    }

    void receiveInteraction(InteractionClassHandle interaction, const ParameterHandleValueMap &map, Tag tag, OrderType,
                            TransportationType, SupplementalReceiveInfo info) noexcept override {
        receive(interaction, map, tag, nullptr, info);
    }
    void receiveInteraction(InteractionClassHandle interaction, const ParameterHandleValueMap &map, Tag tag, OrderType,
                            TransportationType, Time time, OrderType order,
                            SupplementalReceiveInfo info) noexcept override {
        receive(interaction, map, tag, order == TIMESTAMP ? &time : nullptr, info);
    }
    void receiveInteraction(InteractionClassHandle interaction, const ParameterHandleValueMap &map, Tag tag, OrderType,
                            TransportationType, Time time, OrderType order, MessageRetractionHandle,
                            SupplementalReceiveInfo info) noexcept override {
        receive(interaction, map, tag, order == TIMESTAMP ? &time : nullptr, info);
    }

    void reflectAttributeValues(ObjectInstanceHandle instance, const AttributeHandleValueMap &map, Tag tag, OrderType,
                                TransportationType, SupplementalReflectInfo info) noexcept override {
        reflect(instance, map, tag, nullptr, info);
    }
    void reflectAttributeValues(ObjectInstanceHandle instance, const AttributeHandleValueMap &map, Tag tag, OrderType,
                                TransportationType, Time time, OrderType order,
                                SupplementalReflectInfo info) noexcept override {
        reflect(instance, map, tag, order == TIMESTAMP ? &time : nullptr, info);
    }
    void reflectAttributeValues(ObjectInstanceHandle instance, const AttributeHandleValueMap &map, Tag tag, OrderType,
                                TransportationType, Time time, OrderType order, MessageRetractionHandle,
                                SupplementalReflectInfo info) noexcept override {
        reflect(instance, map, tag, order == TIMESTAMP ? &time : nullptr, info);
    }
};

// ---- Services ----

namespace {

rti *open_rti(rti_listener *listener, void *argument) {
    rti *self = new rti;
    self->listener = listener;
    self->argument = argument;
    return self;
}

void close_rti(rti *self) {
    if (self->ambassador)
        self->attempt([&] { self->ambassador->disconnect(); });
    delete self;
}

const char *error(const rti *self) {
    return self->error.c_str();
}

// When its server's socket closes without an error, OpenRTI's library takes the server's place.
bool may_die_silently() {
    return rtiName().find(L"OpenRTI") != std::wstring::npos;
}

rti_result connect_to(rti *self, const char *address) {
    return self->attempt([&] {
        self->ambassador.reset(RTIambassadorFactory().createRTIambassador().release());
        self->ambassador->connect(*self, HLA_EVOKED, widen(address));
    });
}

rti_result create(rti *self, const char *federation, const char *const *modules, rti_clock clock) {
    return self->attempt<FederationExecutionAlreadyExists>([&] {
        self->ambassador->createFederationExecution(widen(federation), widen_all(modules), clock_names[clock]);
    });
}

rti_result join(rti *self, const char *federation, const char *name, const char *const *modules, rti_clock *clock) {
    return self->attempt<FederationExecutionDoesNotExist>([&] {
        self->ambassador->joinFederationExecution(widen(name), L"warpdevs", widen(federation), widen_all(modules));
        const std::wstring kind = self->ambassador->getTimeFactory()->getName();
        if (kind != clock_names[RTI_INTEGER_TIME] && kind != clock_names[RTI_FLOAT_TIME])
            throw std::runtime_error("its time is " + narrow(kind) + ", which is not one of the standard's two");
        *clock = self->clock = kind == clock_names[RTI_FLOAT_TIME] ? RTI_FLOAT_TIME : RTI_INTEGER_TIME;
    });
}

rti_result resign(rti *self) {
    return self->attempt([&] { self->ambassador->resignFederationExecution(DELETE_OBJECTS); });
}

rti_result destroy(rti *self, const char *federation) {
    return self->attempt([&] { self->ambassador->destroyFederationExecution(widen(federation)); });
}

rti_result find_federation(rti *self, const char *federation) {
    return self->attempt([&] {
        self->sought = widen(federation);
        self->ambassador->listFederationExecutions();
    });
}

rti_result find_federate(rti *self, const char *name) {
    return self->attempt<NameNotFound>([&] { self->names[self->ambassador->getFederateHandle(widen(name))] = name; });
}

void declare_interaction(RTIambassador &ambassador, const rti_class &declared, Channel &channel) {
    channel.interaction = ambassador.getInteractionClassHandle(L"HLAinteractionRoot." + widen(declared.name));
    for (size_t i = 0; i < declared.member_count; i++)
        channel.parameters.push_back(ambassador.getParameterHandle(channel.interaction, widen(declared.members[i])));
    if (declared.is_sent) {
        ambassador.publishInteractionClass(channel.interaction);
        ambassador.changeInteractionOrderType(channel.interaction, TIMESTAMP);
    } else {
        ambassador.subscribeInteractionClass(channel.interaction);
    }
}

AttributeHandleSet attributes_of(const Channel &channel) {
    return {channel.attributes.begin(), channel.attributes.end()};
}

void declare_object(RTIambassador &ambassador, const rti_class &declared, Channel &channel) {
    channel.object = ambassador.getObjectClassHandle(L"HLAobjectRoot." + widen(declared.name));
    for (size_t i = 0; i < declared.member_count; i++)
        channel.attributes.push_back(ambassador.getAttributeHandle(channel.object, widen(declared.members[i])));
    if (declared.is_sent)
        ambassador.publishObjectClassAttributes(channel.object, attributes_of(channel));
    else
        ambassador.subscribeObjectClassAttributes(channel.object, attributes_of(channel));
}

rti_result declare(rti *self, const rti_class *declared) {
    return self->attempt([&] {
        Channel channel = {declared->is_sent};
        (declared->is_object ? declare_object : declare_interaction)(*self->ambassador, *declared, channel);
        self->channels.push_back(channel);
    });
}

rti_result reserve_name(rti *self, const char *instance) {
    return self->attempt([&] { self->ambassador->reserveObjectInstanceName(widen(instance)); });
}

rti_result register_instance(rti *self, uint32_t number, const char *instance) {
    return self->attempt([&] {
        const Channel &channel = self->channels.at(number);
        const ObjectInstanceHandle handle = self->ambassador->registerObjectInstance(channel.object, widen(instance));
        self->ambassador->changeAttributeOrderType(handle, attributes_of(channel), TIMESTAMP);
        self->registered[instance] = handle;
    });
}

// `Time` is a LogicalTime, or nothing for a message with no timestamp.
template <class... Time> void send_at(rti *self, const rti_message &message, const Time &...time) {
    const Channel &channel = self->channels.at(message.channel);
    if (message.instance)
        self->ambassador->updateAttributeValues(self->registered.at(message.instance),
                                                map_of<AttributeHandleValueMap>(channel.attributes, message.values),
                                                data_of(message.tag), time...);
    else
        self->ambassador->sendInteraction(channel.interaction,
                                          map_of<ParameterHandleValueMap>(channel.parameters, message.values),
                                          data_of(message.tag), time...);
}

rti_result send_message(rti *self, const rti_message *message) {
    return self->attempt([&] {
        if (message->is_timed)
            self->with_time(message->time, [&](const LogicalTime &time) { send_at(self, *message, time); });
        else
            send_at(self, *message);
    });
}

rti_result register_point(rti *self, const char *label, rti_value tag) {
    return self->attempt([&] { self->ambassador->registerFederationSynchronizationPoint(widen(label), data_of(tag)); });
}

rti_result achieve_point(rti *self, const char *label) {
    return self->attempt([&] { self->ambassador->synchronizationPointAchieved(widen(label)); });
}

template <class Service> rti_result with_lookahead(rti *self, rti_time lookahead, Service service) {
    return self->attempt([&] {
        if (self->clock == RTI_FLOAT_TIME)
            (*self->ambassador.*service)(HLAfloat64Interval(static_cast<double>(lookahead)));
        else
            (*self->ambassador.*service)(HLAinteger64Interval(static_cast<Integer64>(lookahead)));
    });
}

rti_result regulate(rti *self, rti_time lookahead) {
    return with_lookahead(self, lookahead, &RTIambassador::enableTimeRegulation);
}

rti_result modify_lookahead(rti *self, rti_time lookahead) {
    return with_lookahead(self, lookahead, &RTIambassador::modifyLookahead);
}

rti_result constrain(rti *self) {
    return self->attempt([&] { self->ambassador->enableTimeConstrained(); });
}

rti_result request(rti *self, rti_time time, bool stops_at_message) {
    const auto service = stops_at_message ? &RTIambassador::nextMessageRequest : &RTIambassador::timeAdvanceRequest;
    return self->attempt(
        [&] { self->with_time(time, [&](const LogicalTime &to) { (*self->ambassador.*service)(to); }); });
}

rti_result leave_time(rti *self) {
    return self->attempt([&] {
        self->ambassador->disableTimeRegulation();
        self->ambassador->disableTimeConstrained();
    });
}

rti_result evoke(rti *self, double seconds) {
    return self->attempt([&] { self->ambassador->evokeCallback(seconds); });
}

} // namespace

const rti_services RTI_SERVICES = {open_rti,       close_rti,     error,        may_die_silently,  connect_to,
                                   create,         join,          resign,       destroy,           find_federation,
                                   find_federate,  declare,       reserve_name, register_instance, send_message,
                                   register_point, achieve_point, regulate,     modify_lookahead,  constrain,
                                   request,        leave_time,    evoke};
