#include "network/run_network.h"

ProgramSuite(topology_files);

/* The same map twice, with the quirks of published ones. A degree of the equator is 111.195 km. */
static const char GML[] = "# a comment\n"
                          "Creator \"A & B [x\"\n"
                          "graph [ Source \"a\nurl\" stats [ nodes 5 deeper [ id 9 ] ]\n"
                          "  edge [ source 40 target 7 LinkSpeedRaw 1000000000.0 id \"e1\" ]\n"
                          "  node [ id 7 label \"Krak\xC3\xB3w\" Longitude 0 Latitude 0 ]\n"
                          "  node [ id 40 label \"\" lon 1.0 lat 0 graphics [ id 3 ] ]\n"
                          "  node [ id 2 label \"None\" ]\n"
                          "  node [ id 3 label \"None\" Longitude 0 Latitude 0 ]\n"
                          "  node [ id 99 ]\n"
                          "  edge [ source 40 target 2 LinkSpeed \"2.5\" LinkSpeedUnits \"G\" dist 10 ]\n"
                          "  edge [ source 7 target 3 ] edge [ source 7 target 3 ]\n"
                          "  edge [ source 2 target 2 ]\n"
                          "]";

static const char GRAPHML[] =
    "<?xml version='1.0' encoding='utf-8'?><graphml xmlns='http://graphml.graphdrawing.org/xmlns'>\n"
    "<key id='d9' attr.name='Latitude' for='node'/><key id='d1' attr.name='Longitude' for='node'/>\n"
    "<key id='r' attr.name='LinkSpeedRaw' attr.type='integer'/><key id='s' attr.name='LinkSpeed'/>\n"
    "<key id='u' attr.name='LinkSpeedUnits'><default>G</default></key><key id='k' attr.name='dist'/>\n"
    "<key id='i' attr.name='id'/><graph edgedefault='undirected'>\n"
    "<node id='7'><data key='d9'>0</data><data key='d1'> 0 </data><data key='i'>8</data></node>\n"
    "<node id='40'><data key='d9'>0</data><data key='d1'><![CDATA[1]]></data></node><node id='2'/>\n"
    "<node id='3'><data key='d9'>0</data><data key='d1'>0</data></node><node id='99'/>\n"
    "<edge source='2' target='2'/><edge source='3' target='7'/><edge source='7' target='3'/>\n"
    "<edge source='2' target='40'><data key='s'>2.5</data><data key='k'>10</data></edge>\n"
    "<edge source='7' target='40'><data key='r'>1000000000</data></edge></graph></graphml>\n";

Test(topology_files, a_map_gives_rates_and_delays_and_the_rest_is_filled_in) {
    file_write("map.gml", GML);
    const struct outcome run = run_network("topology=map.gml rate=3Mbps delay=2ms bytes=10kB");
    cr_assert(result_of(run, "nodes") == 5 && result_of(run, "links") == 5);
    cr_assert(link_figure(7, 40, "rate") == 1e9 && link_figure(7, 40, "delay") == 555975e-9);
    cr_assert(link_figure(2, 40, "rate") == 2.5e9 && link_figure(2, 40, "delay") == 50e-6);
    cr_assert(link_figure(3, 7, "rate") == 3e6 && link_figure(3, 7, "delay") == 0);
    cr_assert_eq(link_figure(2, 2, "delay"), 2e-3);
    cr_assert_not_null(strstr(run.err, "3 of 5 links have no speed"));
    cr_assert_not_null(strstr(run.err, "1 of 5 links have no length"));
    cr_assert(result_of(run, "flows_completed") == 3 && result_of(run, "flows_unreachable") == 2);
}

Test(topology_files, every_form_of_a_map_gives_one_result) {
    file_write("map.gml", GML);
    file_write("map.graphml", GRAPHML);
    cr_assert_eq(run_shell("gzip -k map.graphml && sed 's/$/\\r/' map.gml > windows.gml").status, 0);
    const struct outcome gml = run_network("topology=map.gml");
    assert_same_result(gml, run_network("topology=map.graphml"));
    assert_same_result(gml, run_network("topology=map.graphml.gz"));
    assert_same_result(gml, run_network("topology=windows.gml"));
}

Test(topology_files, names_stay_text_in_the_tables) {
    file_write("map.graphml", "<graphml><graph><node id='=a'/><node id='b,c'/><edge source='=a' target='b,c'/></graph>"
                              "</graphml>");
    file_write("flows.csv", "src,dst,bytes,start\n=a,\"b,c\",1,0\n");
    cr_assert_eq(result_of(run_network("topology=map.graphml flows=flows.csv"), "flows_completed"), 1);
    cr_assert_not_null(strstr(file_read("out/flows.csv"), "\n'=a,\"b,c\",1,0,"));
}

Test(topology_files, hpcc_is_a_stream_of_words_that_ends_at_its_count) {
    file_write("clean.txt", "3 1 2\n2\n0 2 100Gbps 1000ns 0\n1 2 25Gbps 1us 0.01\n");
    file_write("found.txt", "3 1 2 2\r\n0 2 100Gb/s 0.001ms 0.000000 \r\n1 2\r\n25Gbps 1e-6 0.01\r\n0 9 1Gbps 1us 0\r\n"
                            "\r\nFirst line: the counts\r\n");
    const struct outcome found = run_network("topology=found.txt");
    cr_assert_not_null(strstr(found.err, "found.txt:5: the rest is ignored"));
    cr_assert(link_figure(0, 2, "losses") == 0 && link_figure(2, 1, "losses") > 0);
    assert_same_result(run_network("topology=clean.txt"), found);
}

Test(topology_files, hpcc_may_count_the_top_of_rack_switches_too) {
    file_write("clean.txt", "4 2 3\n2 3\n0 2 1Gbps 1us 0\n1 3 1Gbps 1us 0\n2 3 1Gbps 1us 0\n");
    file_write("tors.txt", "# a rack each\n4 2 2 3\n2 3\n0 2 1e9 1us 0\n1 3 1e9 1us 0\n2 3 1e9 1us 0 # core\n");
    assert_same_result(run_network("topology=clean.txt"), run_network("topology=tors.txt"));
    cr_assert_eq(run_shell("sed '2s/$/ 1000000000 1000000000/' tors.txt >rates.txt").status, 0);
    assert_same_result(run_network("topology=clean.txt"), run_network("topology=rates.txt"));
}

static struct outcome run_on_edges(const char *directed, const char *edges) {
    file_write("map.gml", text_format("graph [ node [ id 0 ] node [ id 1 ]\n%s directed %s ]", edges, directed));
    return run_network("topology=map.gml bytes=1");
}

#define UP(attributes) "edge [ source 0 target 1 " attributes " ]\n"
#define DOWN(attributes) "edge [ source 1 target 0 " attributes " ]\n"

Test(topology_files, in_a_directed_map_an_edge_each_way_is_one_link) {
    cr_assert_eq(result_of(run_on_edges("0", UP("") DOWN("")), "links"), 2);
    cr_assert_eq(result_of(run_on_edges("1", UP("") UP("") DOWN("")), "links"), 2);
    cr_assert_eq(result_of(run_on_edges("1", UP("dist 10") DOWN("dist 30 LinkSpeedRaw 1e7")), "links"), 1);
    cr_assert(link_figure(0, 1, "rate") == 1e7 && link_figure(0, 1, "delay") == 100e-6);
    const struct outcome two = run_on_edges("0", UP("LinkSpeedRaw 1e7") UP("LinkSpeedRaw 1e8"));
    assert_same_result(two, run_on_edges("1", UP("LinkSpeedRaw 1e7") UP("LinkSpeedRaw 1e8") DOWN("LinkSpeedRaw 1e8")
                                                  DOWN("LinkSpeedRaw 1e7")));
    assert_same_result(two, run_on_edges("1", UP("LinkSpeedRaw 1e7") UP("") DOWN("LinkSpeedRaw 1e8")));
    assert_fails(run_on_edges("1", UP("LinkSpeedRaw 1e7") DOWN("LinkSpeedRaw 1e6")), 2,
                 "map.gml:3: this edge has 1 Mbps and its opposite on line 2 has 10");
    file_write("map.graphml",
               "<graphml><graph edgedefault='undirected'><node id='0'/><node id='1'/>"
               "<edge source='0' target='1' directed='true'/><edge source='1' target='0' directed='true'/>"
               "<edge source='1' target='0'/></graph></graphml>");
    cr_assert_eq(result_of(run_network("topology=map.graphml bytes=1"), "links"), 2);
}

Test(topology_files, a_figure_may_be_given_as_unknown) {
    const struct outcome absent = run_on_edges("0", UP(""));
    assert_same_result(absent, run_on_edges("0", UP("dist NaN LinkSpeedRaw NA weight Inf")));
    assert_same_result(absent, run_on_edges("0", UP("dist -nan LinkSpeed \"None\" LinkSpeedUnits \"G\"")));
    file_write("map.graphml", "<graphml><key id='a' attr.name='lat'/><key id='o' attr.name='lon'/><graph>"
                              "<node id='0'><data key='a'>1</data><data key='o'>1</data></node>"
                              "<node id='1'><data key='a'>nan</data><data key='o'>NaN</data></node>"
                              "<edge source='0' target='1'/></graph></graphml>");
    assert_same_result(absent, run_network("topology=map.graphml bytes=1"));
}

Test(topology_files, references_in_names_are_replaced) {
    file_write("flows.csv", "src,dst,bytes,start\nR&D,Z\xC3\xBCrich<&#38;,1,0\n");
    file_write("map.graphml", "<graphml><graph><node id='R&amp;D'/><node id='Z&#252;rich&lt;&amp;#38;'/>"
                              "<edge source='R&#38;D' target='Z&#xFC;rich&lt;&amp;#38;'/></graph></graphml>");
    file_write("map.gml", "graph [ node [ id \"R&amp;D\" ] node [ id \"Z&#252;rich&lt;&amp;#38;\" ]"
                          "edge [ source \"R&D\" target \"Z&#xFC;rich<&amp;#38;\" ] ]");
    cr_assert_eq(result_of(run_network("topology=map.graphml flows=flows.csv"), "flows_completed"), 1);
    cr_assert_eq(result_of(run_network("topology=map.gml flows=flows.csv"), "flows_completed"), 1);
}

Test(topology_files, another_format_is_named_beside_those_that_are_read) {
    static const char *const cases[][2] = {
        {"Oak,+XX1 Elm,+XX2 4\n", "its format is not known"},
        {"0 1\n1 2\n", "bad:1: the first line does not hold the 3 counts"},
        {"3 1 7\n3 2 7\n", "bad:2: "},
        {"4 2 1 2 3\n2 3\n", "bad:1: the first line has 5 counts"},
        {"{\"nodes\": [], \"links\": []}", "looks like JSON"},
        {"graph G { graph [rankdir=LR]; a -- b }", "looks like Graphviz's DOT"},
        {"<network xmlns='http://sndlib.zib.de/network'><node id='a'/></network>", "looks like SNDlib's XML"},
        {"<gexf><graph><node id='a'/><edge source='a' target='a'/></graph></gexf>", "looks like GEXF"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        file_write("bad", cases[i][0]);
        const struct outcome run = run_network("topology=bad");
        assert_fails(run, 2, cases[i][1]);
        assert_fails(run, 2, "A topology file is GML, GraphML, HPCC's text form or htsim's .topo");
    }
}

Test(topology_files, mistakes_are_refused_with_their_line) {
    static const char *const cases[][2] = {
        {"", "bad: it is empty"},
        {"3 1 2\n2\n0 2 1Gbps 1us\n1 2 1Gbps 1us 0\n", "bad:3: the line does not hold the 5 fields"},
        {"3 1 2\n2\n0 2 1Gbps 1us 0\n1 3 1Gbps 1us 0\n", "bad:4: node: 3 is not between 0 and 2"},
        {"3 1 2\n2\n0 2 1Gbps 1us 0\n\n\n", "bad:3: the file ends before its declared count"},
        {"3 1 1\n2\n0 2 fast 1us 0\n", "bad:3: rate: \"fast\""},
        {"3 1 1\n2\n0 2 0Gbps 1us 0\n", "bad:3: a link's rate of 0"},
        {"3 1 1\n2\n0 2 1Gbps -1us 0\n", "bad:3: delay: \"-1us\" is negative"},
        {"3 1 1\n2\n0 2 1Gbps 1us 2\n", "bad:3: error_rate: 2"},
        {"3 2 0\n2 2\n", "bad:2: switch 2 is listed twice"},
        {"3 1 1\n2\n0 2 1Gbps 1us 0 5\n", "bad:3: the line does not hold the 5 fields"},
        {"graph [ node [ id 1 ] link [ source 1 target 1 ] ]", "bad: it holds no edges"},
        {"99999999 0 0\n", "bad:1: the count of nodes"},
        {"graph [\nnode [ id 1 ]\nnode [ id 1 ] ]", "bad:3: two nodes have the id \"1\""},
        {"graph [\nnode [ id 1 ]\nedge [ source 1\ntarget 2 ] ]", "bad:4: the edge's target, \"2\", is no node's id"},
        {"graph [\nnode [ label \"x\" ] ]", "bad:2: the node's id is missing"},
        {"graph [\nnode [ id 1\nnode [ id 2 ] ]", "bad:2: this [ is not closed"},
        {"graph [\nnode [ id 1 ]\n", "bad:1: this [ is not closed"},
        {"graph [ node [ id 1 ] ]\nnode [ id 2 ] ]", "bad:2: this node is outside"},
        {"graph [\nnode [ id 1 label \"x ] ]", "bad:2: a string is not closed"},
        {"graph [\nnode [ id\nlabel \"x\" ] ]", "bad:2: the GML key \"id\" has no value"},
        {"graph [ node [ id 1 lon 0\nlat 91 ] edge [ source 1 target 1 ] ]", "bad:2: Latitude: 91 is not between"},
        {"<graphml><graph>\n<node id='1'>\n</graph></graphml>", "bad:3: Opening and ending tag mismatch"},
        {"<graphml><graph><node id='1'/>\n<edge source='1'/></graph></graphml>", "bad:2: the edge's target is missing"},
        {"<graphml><graph><node id='1'>\n<graph/></node></graph></graphml>", "bad:2: a second or nested graph"},
        {"<html/>", "bad:1: its root element is <html>, not <graphml>. The file looks like a web page"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        file_write("bad", cases[i][0]);
        assert_fails(run_network("topology=bad"), 2, cases[i][1]);
    }
}

Test(topology_files, graphml_reads_no_other_file) {
    file_write("speed.txt", "5000");
    file_write("map.graphml", "<!DOCTYPE graphml [<!ENTITY speed SYSTEM 'speed.txt'>]>\n"
                              "<graphml><key id='r' attr.name='LinkSpeedRaw'/><graph><node id='0'/><node id='1'/>"
                              "<edge source='0' target='1'><data key='r'>&speed;</data></edge></graph></graphml>");
    assert_fails(run_network("topology=map.graphml"), 2, "map.graphml:2: ");
}
