#include "input/formats.h"

#include "base/compiler.h"

#include <string.h>
#include <strings.h>

struct signature {
    const char *start, *name;
};

static bool starts_with(const char *data, size_t size, const char *start) {
    return size >= strlen(start) && memcmp(data, start, strlen(start)) == 0;
}

static bool is_tar(const char *data, size_t size) {
    enum { MAGIC_OFFSET = 257, BLOCK = 512 };
    return size >= BLOCK && memcmp(data + MAGIC_OFFSET, "ustar", strlen("ustar")) == 0 && memchr(data, '\0', BLOCK);
}

/* "BZh" alone could be text. A block size follows, and then the mark of a block or of the end. */
static bool is_bzip2(const char *data, size_t size) {
    return size > 4 && starts_with(data, size, "BZh") &&
           (starts_with(data + 4, size - 4, "1AY&SY") || starts_with(data + 4, size - 4, "\x17rE8P\x90"));
}

/* A file of pzstd starts with a frame that readers skip. */
static bool is_zstd(const char *data, size_t size) {
    return starts_with(data, size, "\x28\xB5\x2F\xFD") || starts_with(data, size, "\x50\x2A\x4D\x18");
}

enum packing format_packing(const char *data, size_t size) {
    if (starts_with(data, size, "\x1F\x8B"))
        return PACKING_GZIP;
    if (is_bzip2(data, size) || is_zstd(data, size) || starts_with(data, size, "\xFD\x37zXZ"))
        return PACKING_STREAM;
    if (starts_with(data, size, "PK\x03\x04") || is_tar(data, size))
        return PACKING_ARCHIVE;
    return PACKING_NONE;
}

bool format_is_workbook_part(const char *name) {
    static const char *const parts[] = {"[Content_Types].xml", "_rels/.rels", "docProps/", "xl/", "mimetype"};
    for (size_t i = 0; i < LENGTH(parts); i++)
        if (starts_with(name, strlen(name), parts[i]))
            return true;
    return false;
}

bool format_is_utf16(const char *data, size_t size) {
    if (starts_with(data, size, "\xFF\xFE") || starts_with(data, size, "\xFE\xFF"))
        return true;
    /* With no byte-order mark, every other byte of Latin letters is zero. */
    return size >= 4 && !data[0] != !data[1] && !data[0] == !data[2] && !data[1] == !data[3];
}

const char *format_of_binary(const char *data, size_t size) {
    static const struct signature signatures[] = {
        {"\xD0\xCF\x11\xE0", "an Excel workbook"},
        {"PAR1\x15", "a Parquet file"},
        {"ARROW1", "an Arrow file"},
        {"SQLite format 3", "an SQLite database"},
        {"\x89HDF", "an HDF5 file"},
        {"\x93NUMPY", "a NumPy array"},
        {"\x80\x04\x95", "a Python pickle"},
        {"\x80\x05\x95", "a Python pickle"},
        {"\xD4\xC3\xB2\xA1", "a packet capture"},
        {"\x4D\x3C\xB2\xA1", "a packet capture"},
        {"%PDF-", "a PDF document"},
        {"\x89PNG", "a PNG image"},
        {"7z\xBC\xAF", "a 7-Zip archive"},
        {"Rar!\x1A", "a RAR archive"},
        {"\x04\x22\x4D\x18", "compressed with LZ4"},
        {"\x1F\x9D", "compressed with compress"},
    };
    for (size_t i = 0; i < LENGTH(signatures); i++)
        if (starts_with(data, size, signatures[i].start))
            return signatures[i].name;
    return NULL;
}

static const char *format_of_xml(const char *text) {
    enum { HEAD = 2000 };
    static const struct signature roots[] = {
        {"<graphml", "GraphML"}, {"sndlib", "SNDlib's XML"}, {"<gexf", "GEXF"},    {"XGMML", "XGMML"},
        {"<gxl", "GXL"},         {"<html", "a web page"},    {"<svg", "an image"}, {"<platform", "SimGrid's XML"},
    };
    for (size_t i = 0; i < LENGTH(roots); i++)
        if (memmem(text, strnlen(text, HEAD), roots[i].start, strlen(roots[i].start)))
            return roots[i].name;
    return "XML";
}

const char *format_of_text(const char *text) {
    static const struct signature signatures[] = {
        {"{\\rtf", "rich text"},
        {"{", "JSON"},
        {"[", "JSON"},
        {"digraph", "Graphviz's DOT"},
        {"strict ", "Graphviz's DOT"},
        {"*Vertices", "Pajek's format"},
        {"*Network", "Pajek's format"},
        {"%%MatrixMarket", "Matrix Market's format"},
        {"?SNDlib", "SNDlib's native format"},
        {"Topology: (", "BRITE's format"},
        {"num_ranks ", "a GOAL schedule"},
        {"version https://git-lfs", "a Git LFS pointer in place of the file"},
    };
    text += strspn(text, " \t\n");
    if (*text == '<')
        return format_of_xml(text);
    for (size_t i = 0; i < LENGTH(signatures); i++)
        if (strncasecmp(text, signatures[i].start, strlen(signatures[i].start)) == 0)
            return signatures[i].name;
    if (strncmp(text, "graph", strlen("graph")) == 0 && text[strcspn(text, "[{")] == '{')
        return "Graphviz's DOT";
    if (strncmp(text, "Nodes ", strlen("Nodes ")) == 0 && strstr(text, "\nConnections "))
        return "htsim's format";
    return NULL;
}
