/* scripts/animate-cells. */
#include "support/program.h"

ProgramSuite(animation);

#define ANIMATE "'" PROJECT_DIR "/scripts/animate-cells' "

/* A line for each frame of a grid that is 600 pixels wide, with each cell's shade as a digit from 0 to 9. */
static const char *shades_in(const char *path, int width, int height) {
    file_write("shades.py", "import sys\n"
                            "from PIL import Image, ImageSequence\n"
                            "from matplotlib import colormaps\n"
                            "width, height = map(int, sys.argv[2:])\n"
                            "scale = colormaps['viridis']([i / 9 for i in range(10)], bytes=True)[:, :3].astype(int)\n"
                            "for frame in ImageSequence.Iterator(Image.open(sys.argv[1])):\n"
                            "    rgb, side = frame.convert('RGB'), 600 // width\n"
                            "    def shade(x, y):\n"
                            "        pixel = rgb.getpixel((x * side + side // 2, y * side + side // 2))\n"
                            "        return str(abs(scale - pixel).sum(axis=1).argmin())\n"
                            "    print(*(''.join(shade(x, y) for x in range(width)) for y in range(height)))\n");
    const struct outcome shades = run_shell("/usr/bin/python3 shades.py %s %d %d", path, width, height);
    cr_assert_eq(shades.status, 0, "%s", shades.err);
    return shades.out;
}

static const char *animate(const char *arguments) {
    const struct outcome animation = run_shell(ANIMATE "%s", arguments);
    cr_assert_eq(animation.status, 0, "%s", animation.err);
    return animation.out;
}

Test(animation, a_run_of_life_shows_each_generation) {
    file_write("blinker.cells", "!Name: Blinker\n\n\n.OOO\n");
    cr_assert_eq(run_program(1, "run life --set pattern=blinker.cells --set width=6 --set height=5 --set history=1 "
                                "--until 3 --out out")
                     .status,
                 0);
    cr_assert_str_eq(animate("out"), "cells.gif: alive on 6 x 5 cells, 3 frames from time 0 to 2\n");
    cr_assert_str_eq(shades_in("cells.gif", 6, 5), "000000 000000 099900 000000 000000\n"
                                                   "000000 009000 009000 009000 000000\n"
                                                   "000000 000000 099900 000000 000000\n");
}

/* The sample at a time shows the generation before it. */
Test(animation, samples_of_life_show_each_generation) {
    file_write("blinker.cells", "!Name: Blinker\n\n\n.OOO\n");
    const char *run = "run life --set pattern=blinker.cells --set width=6 --set height=5 --until 3 --out out";
    cr_assert_eq(run_program(1, "%s", run).status, 0);
    assert_fails(run_shell(ANIMATE "out"), 2, "run with --sample TIME --sample-each");
    cr_assert_eq(run_program(2, "%s --sample 1 --sample-from 1 --sample-each '*' --partition scatter", run).status, 0);
    cr_assert_str_eq(animate("out"), "cells.gif: alive on 6 x 5 cells, 3 frames from time 1 to 3\n");
    cr_assert_str_eq(shades_in("cells.gif", 6, 5), "000000 000000 099900 000000 000000\n"
                                                   "000000 009000 009000 009000 000000\n"
                                                   "000000 000000 099900 000000 000000\n");
    file_write("out/history.csv", "");
    assert_fails(run_shell(ANIMATE "out"), 2, "name one of them");
    file_write("mixed.csv", "time,model,x,i,jobs\n0,cell[0],0,9,\n0,cell[1],1,3,\n0,queue,,,5\n");
    animate("mixed.csv");
    cr_assert_str_eq(shades_in("cells.gif", 2, 1), "93\n");
}

Test(animation, a_real_field_holds_its_last_value_at_each_frame) {
    file_write("in.csv", "time,x,y,s,i\n0,-1,5,1,0.1\n0,1,6,1,0\n0.7,0,5,1,0.9\n2.1,0,5,1,0.2\n2.1,0,5,1,0.4\n"
                         "2.8,1,6,1,0.6\n");
    animate("in.csv --field i -o i.gif");
    cr_assert_str_eq(shades_in("i.gif", 3, 2), "100 000\n190 000\n190 000\n140 000\n140 006\n");
    animate("in.csv --field i --every 2 --range 0 0.3 -o i.gif");
    cr_assert_str_eq(shades_in("i.gif", 3, 2), "300 000\n390 000\n390 009\n");
}

Test(animation, a_large_grid_is_averaged_and_a_deep_one_cut) {
    file_write("large.csv", "time,x,v\n0,0,9\n0,1,9\n0,2,9\n0,3,9\n0,1799,0\n");
    animate("large.csv");
    cr_assert_str_eq(text_format("%.3s", shades_in("cells.gif", 600, 1)), "930");
    file_write("deep.csv", "time,x,y,z,v\n0,0,0,0,1\n0,2,1,1,9\n");
    animate("deep.csv --layer 1");
    cr_assert_str_eq(shades_in("cells.gif", 3, 2), "000 009\n");
    assert_fails(run_shell(ANIMATE "deep.csv"), 2, "choose a z with --layer");
    assert_fails(run_shell(ANIMATE "deep.csv --layer 2"), 2, "deep.csv: z runs from 0 to 1");
}

Test(animation, mistakes_are_refused) {
    file_write("in.csv", "time,x,y,i\n0,0,0,1\n9,1,1,1\n");
    assert_fails(run_shell(ANIMATE "in.csv --field s"), 2, "in.csv:1: there is no field s; the fields are i");
    assert_fails(run_shell(ANIMATE "in.csv --every 1e-9"), 2, "makes more than 2000 frames");
    file_write("in.csv", "time,x,y,i\n0,0,0,1\n1,0,0\n");
    assert_fails(run_shell(ANIMATE "in.csv"), 2, "in.csv:3: the row has 3 cells");
    file_write("in.csv", "time,x,y,i\n0,0,0,1\n0,999999,999999,1\n");
    assert_fails(run_shell(ANIMATE "in.csv"), 2, "has more than 200000000 cells");
    cr_assert_null(file_read("cells.gif"));
}
