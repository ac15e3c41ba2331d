#include "federation/fom.h"

#include "federation/names.h"
#include "federation/stages.h"

/* It starts the names of the simple data types, which keeps them apart from those of other modules. */
#define TYPE_PREFIX "Warpdevs"

#define FOR_EACH_BINDING(binding, mapping)                                                                             \
    for (const struct binding *(binding) = (mapping)->bindings; (binding) < (mapping)->bindings + (mapping)->count;    \
         (binding)++)

/* The first binding of the same class, which is the one that gets written. */
static const struct binding *first_of_class(const struct mapping *mapping, const struct binding *binding) {
    const struct binding *first = mapping->bindings;
    while (first->is_foreign != binding->is_foreign || first->is_object != binding->is_object ||
           strcmp(first->class_name, binding->class_name) != 0)
        first++;
    return first;
}

static bool is_written(const struct mapping *mapping, const struct binding *binding) {
    return !binding->is_foreign && first_of_class(mapping, binding) == binding;
}

/* ---- Checks ---- */

static bool members_agree(const struct member *a, const struct member *b) {
    if (strcmp(a->name, b->name) != 0 || a->is_record != b->is_record || a->part_count != b->part_count)
        return false;
    for (size_t i = 0; i < a->part_count; i++)
        if (a->parts[i].encoding != b->parts[i].encoding)
            return false;
    return true;
}

static bool classes_agree(const struct binding *a, const struct binding *b) {
    /* Parameters and attributes go by their names, so their order means nothing. */
    for (size_t i = 0; i < a->member_count; i++) {
        size_t twin = 0;
        while (twin < b->member_count && !members_agree(&a->members[i], &b->members[twin]))
            twin++;
        if (twin == b->member_count)
            return false;
    }
    return a->member_count == b->member_count;
}

static bool check_name(const struct binding *binding, const char *name, bytes *problem) {
    if (!is_hla_name(name))
        bytes_printf(problem,
                     "the port %s: a FOM cannot hold the name \"%s\". Its names are letters, digits, _ and -, and "
                     "start with a letter but not with HLA. Give another in a mapping file, with --map",
                     binding->port->name, name);
    return is_hla_name(name);
}

static bool check_class(const struct mapping *mapping, const struct binding *binding, bytes *problem) {
    if (!check_name(binding, binding->class_name, problem))
        return false;
    if (!binding->is_object && strcmp(binding->class_name, STAGE_CLASS) == 0) {
        bytes_printf(problem,
                     "the port %s: the interaction " STAGE_CLASS " is warpdevs's own; give another class in a "
                     "mapping file, with --map",
                     binding->port->name);
        return false;
    }
    for (size_t i = 0; i < binding->member_count; i++) {
        if (!check_name(binding, binding->members[i].name, problem))
            return false;
        if (i > 0 && strcmp(binding->members[0].name, binding->members[i].name) == 0) {
            bytes_printf(problem,
                         "the port %s: its field \"%s\" clashes with the parameter for its index; give it "
                         "another name in a mapping file, with --map",
                         binding->port->name, binding->members[i].name);
            return false;
        }
    }
    const struct binding *first = first_of_class(mapping, binding);
    if (!classes_agree(first, binding))
        bytes_printf(problem,
                     "the %s %s and the %s %s differ in their fields, so they cannot both be the class %s; "
                     "give one another class in a mapping file, with --map",
                     first->is_input ? "input" : "output", first->port->name, binding->is_input ? "input" : "output",
                     binding->port->name, binding->class_name);
    return classes_agree(first, binding);
}

bool fom_check(const struct mapping *mapping, bytes *problem) {
    FOR_EACH_BINDING(binding, mapping) {
        if (!binding->is_foreign && !check_class(mapping, binding, problem))
            return false;
    }
    return true;
}

/* ---- XML ---- */

struct xml {
    bytes *text;
    int depth;
};

static void indent(const struct xml *xml) {
    bytes_printf(xml->text, "%*s", 2 * xml->depth, "");
}

static void open_element(struct xml *xml, const char *tag) {
    indent(xml);
    bytes_printf(xml->text, "<%s>\n", tag);
    xml->depth++;
}

static void close_element(struct xml *xml, const char *tag) {
    xml->depth--;
    indent(xml);
    bytes_printf(xml->text, "</%s>\n", tag);
}

static void append_escaped(bytes *text, const char *content) {
    /* A model's source may have its help texts in another encoding, and one such byte would spoil the whole module. */
    const bool is_readable = is_utf8(content);
    for (const char *letter = content; *letter; letter++) {
        if (*letter == '<' || *letter == '>' || *letter == '&')
            bytes_printf(text, "&#%d;", *letter);
        else if ((unsigned char)*letter < ' ') /* XML has no way to write most of these */
            bytes_append_char(text, ' ');
        else if (!is_readable && (*letter & 0x80))
            bytes_append_char(text, '?');
        else
            bytes_append_char(text, *letter);
    }
}

PRINTF(3, 4) static void put(struct xml *xml, const char *tag, const char *format, ...) {
    bytes content = {0};
    va_list arguments;
    va_start(arguments, format);
    bytes_vprintf(&content, format, arguments);
    va_end(arguments);
    indent(xml);
    bytes_printf(xml->text, "<%s>", tag);
    append_escaped(xml->text, bytes_text(&content));
    bytes_printf(xml->text, "</%s>\n", tag);
    bytes_free(&content);
}

/* ---- Classes ---- */

static bool is_number(const struct encoding *encoding) {
    return encoding->kind == ENCODING_INTEGER || encoding->kind == ENCODING_FLOAT || encoding->kind == ENCODING_OCTET;
}

/* Otherwise a choice is a plain number. */
static bool is_enumerated(const struct member *member) {
    const struct part *part = member->parts;
    if (member->is_record || part->source != PART_FIELD || part->field->kind != WD_CHOICE ||
        part->encoding->kind != ENCODING_INTEGER)
        return false;
    for (const char *const *choice = part->field->choices; *choice; choice++)
        if (!is_hla_name(*choice))
            return false;
    return true;
}

/* A parameter cannot have one of the basic representations as its type, so each gets a simple type. */
static void put_simple_name(struct xml *xml, const char *tag, const struct encoding *encoding) {
    if (is_number(encoding))
        put(xml, tag, TYPE_PREFIX "_%s", encoding->name + strlen("HLA"));
    else
        put(xml, tag, "%s", encoding->name);
}

/* Single underscores join the parts of a type's name, so the class a_b with c differs from the class a with b_c. */
static void append_name_part(bytes *name, const char *part) {
    for (const char *letter = part; *letter; letter++) {
        bytes_append_char(name, *letter);
        if (*letter == '_')
            bytes_append_char(name, '_');
    }
}

static void put_own_type_name(struct xml *xml, const char *tag, const struct binding *binding,
                              const struct member *member) {
    bytes name = {0};
    append_name_part(&name, binding->class_name);
    bytes_append_char(&name, '_');
    append_name_part(&name, member->name);
    put(xml, tag, "%s%s", bytes_text(&name), binding->is_object ? "_attribute" : "");
    bytes_free(&name);
}

static void put_semantics(struct xml *xml, const struct part *part) {
    const wd_field *field = part->field;
    if (part->source != PART_FIELD) {
        put(xml, "semantics", part->source == PART_INDEX ? "The index in the port array" : "The message's bytes");
        return;
    }
    const char *unit = field->unit;
    if (field->kind == WD_TIME)
        unit = part->encoding->kind == ENCODING_FLOAT ? "time units" : "ticks";
    put(xml, "semantics", "%s%s%s%s", field->help ? field->help : field->name, unit ? " [" : "", unit ? unit : "",
        unit ? "]" : "");
}

/* Every federate must describe a class alike, whether it sends or receives it. */
static void put_delivery(struct xml *xml) {
    put(xml, "sharing", "PublishSubscribe");
    put(xml, "transportation", "HLAreliable");
    put(xml, "order", "TimeStamp");
}

static void put_member(struct xml *xml, const struct binding *binding, const struct member *member) {
    const char *tag = binding->is_object ? "attribute" : "parameter";
    open_element(xml, tag);
    put(xml, "name", "%s", member->name);
    if (member->is_record || is_enumerated(member))
        put_own_type_name(xml, "dataType", binding, member);
    else
        put_simple_name(xml, "dataType", member->parts->encoding);
    if (binding->is_object) {
        put(xml, "updateType", "Conditional");
        put(xml, "updateCondition", "At each output");
        put(xml, "ownership", "NoTransfer");
        put_delivery(xml);
    }
    if (!member->is_record)
        put_semantics(xml, member->parts);
    close_element(xml, tag);
}

static void put_stage_class(struct xml *xml) {
    static const char *const parameters[][2] = {{STAGE_FEDERATE, "HLAopaqueData"}, {STAGE_HAS_ENDED, "HLAboolean"}};
    open_element(xml, "interactionClass");
    put(xml, "name", STAGE_CLASS);
    put_delivery(xml);
    put(xml, "semantics", "Warpdevs federates tell each other that they have started or ended. Others need not care.");
    for (size_t i = 0; i < LENGTH(parameters); i++) {
        open_element(xml, "parameter");
        put(xml, "name", "%s", parameters[i][0]);
        put(xml, "dataType", "%s", parameters[i][1]);
        close_element(xml, "parameter");
    }
    close_element(xml, "interactionClass");
}

static void put_classes(struct xml *xml, const struct mapping *mapping, bool are_objects) {
    const char *tag = are_objects ? "objectClass" : "interactionClass";
    open_element(xml, are_objects ? "objects" : "interactions");
    open_element(xml, tag);
    put(xml, "name", are_objects ? "HLAobjectRoot" : "HLAinteractionRoot");
    FOR_EACH_BINDING(binding, mapping) {
        if (binding->is_object != are_objects || !is_written(mapping, binding))
            continue;
        open_element(xml, tag);
        put(xml, "name", "%s", binding->class_name);
        if (are_objects)
            put(xml, "sharing", "PublishSubscribe");
        else
            put_delivery(xml);
        for (size_t i = 0; i < binding->member_count; i++)
            put_member(xml, binding, &binding->members[i]);
        close_element(xml, tag);
    }
    if (!are_objects)
        put_stage_class(xml);
    close_element(xml, tag);
    close_element(xml, are_objects ? "objects" : "interactions");
}

/* ---- Data types ---- */

static bool uses_encoding(const struct mapping *mapping, const struct encoding *encoding) {
    FOR_EACH_BINDING(binding, mapping) {
        for (size_t i = 0; !binding->is_foreign && i < binding->member_count; i++)
            for (size_t part = 0; part < binding->members[i].part_count; part++)
                if (binding->members[i].parts[part].encoding == encoding && !is_enumerated(&binding->members[i]))
                    return true;
    }
    return false;
}

static void put_simple_types(struct xml *xml, const struct mapping *mapping) {
    open_element(xml, "simpleDataTypes");
    for (const struct encoding *encoding = encodings; encoding->name; encoding++) {
        if (!is_number(encoding) || !uses_encoding(mapping, encoding))
            continue;
        open_element(xml, "simpleData");
        put_simple_name(xml, "name", encoding);
        put(xml, "representation", "%s", encoding->name);
        close_element(xml, "simpleData");
    }
    close_element(xml, "simpleDataTypes");
}

static void put_enumeration(struct xml *xml, const struct binding *binding, const struct member *member) {
    if (!is_enumerated(member))
        return;
    open_element(xml, "enumeratedData");
    put_own_type_name(xml, "name", binding, member);
    put(xml, "representation", "%s", member->parts->encoding->name);
    for (size_t i = 0; member->parts->field->choices[i]; i++) {
        open_element(xml, "enumerator");
        put(xml, "name", "%s", member->parts->field->choices[i]);
        put(xml, "value", "%zu", i);
        close_element(xml, "enumerator");
    }
    close_element(xml, "enumeratedData");
}

static void put_record(struct xml *xml, const struct binding *binding, const struct member *member) {
    if (!member->is_record)
        return;
    open_element(xml, "fixedRecordData");
    put_own_type_name(xml, "name", binding, member);
    put(xml, "encoding", "HLAfixedRecord");
    for (size_t i = 0; i < member->part_count; i++) {
        open_element(xml, "field");
        put(xml, "name", "field%zu", i + 1);
        put_simple_name(xml, "dataType", member->parts[i].encoding);
        put_semantics(xml, &member->parts[i]);
        close_element(xml, "field");
    }
    close_element(xml, "fixedRecordData");
}

static void put_own_types(struct xml *xml, const struct mapping *mapping, const char *tag,
                          void (*put_type)(struct xml *, const struct binding *, const struct member *)) {
    open_element(xml, tag);
    FOR_EACH_BINDING(binding, mapping) {
        const size_t count = is_written(mapping, binding) ? binding->member_count : 0;
        for (size_t i = 0; i < count; i++)
            put_type(xml, binding, &binding->members[i]);
    }
    close_element(xml, tag);
}

/* ---- The module ---- */

static void put_switches(struct xml *xml) {
    static const char *const names[] = {"autoProvide",
                                        "conveyRegionDesignatorSets",
                                        "conveyProducingFederate",
                                        "attributeScopeAdvisory",
                                        "attributeRelevanceAdvisory",
                                        "objectClassRelevanceAdvisory",
                                        "interactionRelevanceAdvisory",
                                        "serviceReporting",
                                        "exceptionReporting",
                                        "delaySubscriptionEvaluation"};
    open_element(xml, "switches");
    for (size_t i = 0; i < LENGTH(names); i++) {
        /* Inputs with one timestamp are sorted by their senders' names. */
        const bool is_enabled = strcmp(names[i], "conveyProducingFederate") == 0;
        indent(xml);
        bytes_printf(xml->text, "<%s isEnabled=\"%s\"/>\n", names[i], is_enabled ? "true" : "false");
    }
    indent(xml);
    bytes_append_text(xml->text, "<automaticResignAction resignAction=\"CancelThenDeleteThenDivest\"/>\n");
    close_element(xml, "switches");
}

void fom_print(const struct mapping *mapping, const char *name, bool with_switches, bytes *text) {
    struct xml xml = {text, 1};
    bytes_append_text(text, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                            "<objectModel xmlns=\"http://standards.ieee.org/IEEE1516-2010\">\n");
    open_element(&xml, "modelIdentification");
    put(&xml, "name", "%s", name);
    put(&xml, "type", "FOM");
    put(&xml, "description", "The ports of a warpdevs model");
    close_element(&xml, "modelIdentification");
    put_classes(&xml, mapping, true);
    put_classes(&xml, mapping, false);
    if (with_switches)
        put_switches(&xml);
    open_element(&xml, "dataTypes");
    put_simple_types(&xml, mapping);
    put_own_types(&xml, mapping, "enumeratedDataTypes", put_enumeration);
    put_own_types(&xml, mapping, "fixedRecordDataTypes", put_record);
    close_element(&xml, "dataTypes");
    bytes_append_text(text, "</objectModel>\n");
}
